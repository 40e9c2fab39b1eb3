import { basename } from 'node:path';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { runnerFor, type Runner } from '../runner/client.ts';
import type { Operations } from '../runner/operations.ts';
import { readSpec } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import type { Home } from '../system/home.ts';
import type { Workspace } from '../workspace/workspace.ts';

export function runnerOf(home: Home, workspace: Workspace): Runner {
  return runnerFor(home, basename(workspace.owner ?? workspace.folder));
}

/** A session that waits for a person needs no process. */
export async function restIfParked(
  { home, store }: Pick<Work, 'home' | 'store'>,
  { ref, status }: SessionRecord,
): Promise<void> {
  if (!ref.spec || (status.state !== 'waiting' && status.state !== 'paused')) return;
  await runnerOf(home, (await readSpec(store, ref.spec)).workspace).rest();
}

/** Runs one of the runner's operations, once for this piece of work. `step` tells two of the same kind apart. */
export function operations({ home, spec, key }: Work, step = ''): Operate {
  const runner = runnerOf(home, spec.workspace);
  return (name, ...args) => runner.operate(`${key}-${name}${step}`, name, ...args);
}

type Operate = <Name extends keyof Operations>(
  name: Name,
  ...args: Parameters<Operations[Name]>
) => Promise<Awaited<ReturnType<Operations[Name]>>>;
