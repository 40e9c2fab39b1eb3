import { patched } from '@temporalio/workflow';
import type { Launch } from '../protocol/session.ts';
import { VERSION } from '../protocol/version.ts';
import { runReleased } from './hand-over.ts';
import { migrateState } from './migrations.ts';
import type { WorkflowType } from './releases.ts';

/** Gives each run to the code of the version that started it. */
export function routed<Args extends unknown[], Result>(
  type: WorkflowType,
  current: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => {
    const version = versionOf(type, Object(args[0]) as object);
    if (version !== VERSION) return runReleased(version, type, args) as Promise<Result>;
    const { snapshot } = (Object(args[0]) as Partial<Launch>).resume ?? {};
    if (snapshot?.state) snapshot.state = migrateState(snapshot.state, snapshot.version);
    return current(...args);
  };
}

/** Belay puts the version in each input that it writes, except in version 1. */
function versionOf(type: WorkflowType, input: { version?: unknown }): number {
  const isOurs = type === 'memory' || type === 'notification' || 'profile' in input || 'state' in input;
  if (isOurs) return typeof input.version === 'number' ? input.version : 1;
  // Anyone may start a session with `{task, repo}`. Since version 2 such a run only continues as new, with a version.
  return patched('versioned') ? VERSION : 1;
}
