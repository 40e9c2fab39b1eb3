import type { Incoming, Intake } from '../../workflows/protocol/pulls.ts';
import { recorded } from '../session/once.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { BelayError } from '../system/errors.ts';
import { readTip } from '../workspace/branch.ts';
import { findIncoming, isAmong, mergeIncoming } from '../workspace/intake.ts';
import { setUpIfStale } from './checks/setup.ts';
import { rebuildIfMissing } from './rebuild.ts';
import { operations } from './runner.ts';
import { declining } from './workspace.ts';

/** Merges commits of others into a session's files. */
export function takeIn(work: Work, input: InputOf<'takeIn'>): OutcomeOf<'takeIn'> {
  const { workspace } = work.spec;
  const operate = operations(work);
  return declining(async () => {
    const heads = input.parents ?? [await readTip(workspace.repo, workspace.id)];
    const incoming = await incomingFor(work, input, input.base, heads);
    if (!incoming) return { kind: 'current' };
    if (workspace.inPlace)
      throw new BelayError('this session works in your checkout, so merge there with git itself.');
    await rebuildIfMissing(work, input);
    const { checkpoint } = await operate('takeCheckpoint', workspace, input.checkpoint, 'Before a merge');
    const taken = await recorded(work, `${work.key}-merge`, () =>
      mergeIncoming(workspace, { base: input.base, checkpoint }, heads, incoming),
    );
    await operate('restore', workspace, taken.checkpoint);
    await setUpIfStale(work, taken);
    return { kind: 'taken', commit: incoming.commit, ...taken };
  });
}

/** What the order names, or else what the branch has gained: at its URL, for a repository that is named by one. */
export async function incomingFor(
  { home, spec }: Work,
  { incoming, ref }: Intake,
  base: string,
  heads: string[],
): Promise<Incoming | undefined> {
  if (incoming) return incoming;
  const { workspace } = spec;
  const { origin } = workspace.repo;
  if (!origin) return findIncoming(workspace, base, heads, ref);
  const { fetchCommit, openMirror, remoteBranch } = await import('../workspace/mirror.ts');
  const mirror = await openMirror(home, origin);
  const commit = await remoteBranch(mirror, workspace.id);
  if (!commit) return undefined;
  await fetchCommit(mirror, commit);
  return (await isAmong(workspace.repo, commit, heads)) ? undefined : { commit };
}
