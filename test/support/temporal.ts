import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { IGNORE_PROFILES, addressOf } from '../../src/engine/dev-server.ts';
import { readRecord } from '../../src/engine/records.ts';

/** The Temporal CLI. A test with a HOME of its own passes it on as `BELAY_TEMPORAL_CLI`. */
export const temporalCli = process.env.BELAY_TEMPORAL_CLI as string;

/** The address of the server that all tests share. Tests keep apart by task queue and workflow id. */
export async function temporalAddress(): Promise<string> {
  const response = await fetch(process.env.SHARED_TEMPORAL_DESK as string);
  if (!response.ok) throw new Error(`The shared Temporal server did not start. ${await response.text()}`);
  return response.text();
}

/** Variables that point Belay at a server, by default the shared one, on a task queue of its own. */
export async function clusterEnvironment(address = undefined) {
  return {
    TEMPORAL_ADDRESS: address ?? (await temporalAddress()),
    BELAY_TASK_QUEUE: `test-${randomUUID()}`,
    BELAY_TEMPORAL_CLI: temporalCli,
  };
}

/** Runs Temporal's CLI against a server, and returns what it prints as JSON, if anything. It rejects on failure. */
export async function temporalJson(address, ...args) {
  const flags = ['--address', address, '-o', 'json', ...IGNORE_PROFILES];
  const { stdout } = await promisify(execFile)(temporalCli, [...args, ...flags]);
  return /^\s*[[{]/.test(stdout) ? JSON.parse(stdout) : undefined;
}

/** Temporal's own CLI, as an operator would use it on the cluster or the running engine of `machine`. */
export function temporalCommands({ env, paths, launchProgram }) {
  async function temporal(...args) {
    const TEMPORAL_ADDRESS = env.TEMPORAL_ADDRESS ?? addressOf((await readRecord(paths, 'server')).ports);
    const { child, ended } = launchProgram(env.BELAY_TEMPORAL_CLI, args, { env: { TEMPORAL_ADDRESS } });
    child.stdin.end();
    return ended;
  }

  async function workflow(verb, id, input, flags) {
    const payload = input === undefined ? [] : ['-i', JSON.stringify(input)];
    const { status, stderr } = await temporal('workflow', verb, '-w', id, ...payload, ...flags);
    if (status !== 0) throw new Error(`\`temporal workflow ${verb}\` failed for ${id}: ${stderr}`);
  }

  return {
    temporal,
    signalWorkflow: (id, name, input = undefined, ...flags) =>
      workflow('signal', id, input, ['--name', name, ...flags]),
    startWorkflow: (id, input, type = 'session') =>
      workflow('start', id, input, ['--type', type, '-t', env.BELAY_TASK_QUEUE ?? 'belay']),
  };
}
