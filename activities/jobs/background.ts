import type { Work } from '../session/work.ts';
import { pages } from '../store/store.ts';
import { sha256 } from '../system/hash.ts';
import { runnerOf } from './runner.ts';

const JOBS = 'jobs';

/** Gives this call's background job an id that a model can copy, and notes it for `endJobs`. */
export async function newJobId({ store, session, key }: Work): Promise<string> {
  const id = `job-${sha256(key).slice(0, 8)}`;
  await store.append(JOBS, session.uuid, [id]);
  return id;
}

/** Jobs end with their session. A runner that others still use stays, and so does a slot's. */
export async function endJobs({ home, spec, store, session }: Work): Promise<void> {
  const runner = runnerOf(home, spec.workspace);
  if (spec.kind === 'root') return runner.shutdown();
  for await (const { items } of pages<string>(store, JOBS, session.uuid)) {
    await Promise.all(items.map((id) => runner.kill(id)));
  }
}
