import { setTimeout as sleep } from 'node:timers/promises';
import type { WatchOptions } from '../runner/client.ts';
import type { CommandResult } from '../runner/jobs.ts';
import { LiveCommand } from '../session/live-command.ts';
import type { Work } from '../session/work.ts';
import { pages } from '../store/store.ts';
import { sha256 } from '../system/hash.ts';
import { runnerOf } from './runner.ts';

const JOBS = 'jobs';
const LOOK_MS = 1000;

/** Gives this call's background job an id that a model can copy, and notes it for `endJobs`. */
export async function newJobId({ store, session, key }: Work): Promise<string> {
  const id = `job-${sha256(key).slice(0, 8)}`;
  await store.append(JOBS, session.uuid, [id]);
  return id;
}

/** Waits for a job to end, and meanwhile shows it as a running command. Undefined if there is no such job. */
export async function waitForJob(
  work: Work,
  id: string,
  options: WatchOptions,
): Promise<CommandResult | undefined> {
  const runner = runnerOf(work.home, work.spec.workspace);
  const live = new LiveCommand(work, work.key, `job: wait ${id}`);
  const over = new AbortController();
  const show = async (): Promise<void> => {
    for (let from = 0; !over.signal.aborted; await sleep(LOOK_MS, null, over)) {
      const state = await runner.watch(id, { from });
      live.add(state?.output ?? '');
      from = state?.next ?? from;
    }
  };
  // If the runner fails, the wait itself says so.
  const shown = show().catch(() => undefined);
  try {
    return await runner.watch(id, options);
  } finally {
    over.abort();
    await shown;
    await live.end();
  }
}

/** Jobs end with their session. A runner that others still use stays, and so does a slot's. */
export async function endJobs(work: Work): Promise<void> {
  const { home, spec, store, session } = work;
  if (spec.kind === 'unit') return endCommands(work);
  const runner = runnerOf(home, spec.workspace);
  if (spec.kind === 'root') return runner.shutdown();
  for await (const { items } of pages<string>(store, JOBS, session.uuid)) {
    await Promise.all(items.map((id) => runner.kill(id)));
  }
}

/** Ends this session's commands in the spec's workspace, and all that they left running. What a setup started stays. */
export function endCommands({ home, spec, session }: Pick<Work, 'home' | 'spec' | 'session'>): Promise<void> {
  return runnerOf(home, spec.workspace).killAll(session.id);
}
