import { randomUUID } from 'node:crypto';

/** The Temporal CLI. A test with a HOME of its own passes it on as `BELAY_TEMPORAL_CLI`. */
export const temporalCli = process.env.BELAY_TEMPORAL_CLI as string;

/** The address of the server that all tests share. Tests keep apart by task queue and workflow id. */
export async function temporalAddress(): Promise<string> {
  const response = await fetch(process.env.SHARED_TEMPORAL_DESK as string);
  if (!response.ok) throw new Error(`The shared Temporal server did not start. ${await response.text()}`);
  return response.text();
}

/** Variables that point Belay at the shared server, on a task queue of its own. */
export async function clusterEnvironment() {
  return {
    TEMPORAL_ADDRESS: await temporalAddress(),
    BELAY_TASK_QUEUE: `test-${randomUUID()}`,
    BELAY_TEMPORAL_CLI: temporalCli,
  };
}
