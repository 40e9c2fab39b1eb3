import type { Merging } from '../../workflows/protocol/campaign.ts';
import type { Conflicts } from '../../workflows/protocol/conflicts.ts';
import { incomingFor } from '../jobs/intake.ts';
import { declining, fetchBase } from '../jobs/workspace.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { mergeForAgent } from '../workspace/conflicts.ts';
import { holdsOwnWork, mergeIncoming } from '../workspace/intake.ts';
import { checkpointMessage, isAncestor, writeCommit } from '../workspace/objects.ts';
import type { Repo } from '../workspace/repo.ts';
import { resolveBase } from '../workspace/sync.ts';

export function mergeBase(work: Work, { tip, origin, ref }: InputOf<'mergeBase'>): OutcomeOf<'mergeBase'> {
  const { workspace } = work.spec;
  const { repo } = workspace;
  return declining(async () => {
    await fetchBase(work);
    const base = await resolveBase(repo, ref);
    if ((await isAncestor(repo, base, tip)) || (await holdsOwnWork(workspace, origin, base)))
      return { kind: 'current' };
    const { tree, ...conflicts } = await mergeForAgent(repo, tip, base);
    return { kind: 'merged', base, files: await asWork(repo, tip, tree, conflicts) };
  });
}

export function mergeOthers(work: Work, input: InputOf<'mergeOthers'>): OutcomeOf<'mergeOthers'> {
  const { workspace } = work.spec;
  const tip = input.checkpoint;
  return declining(async () => {
    const incoming = await incomingFor(work, input, input.base, [tip]);
    if (!incoming) return { kind: 'current' };
    const { base, checkpoint, conflicts, explanation } = await mergeIncoming(
      workspace,
      input,
      [tip],
      incoming,
    );
    const files = await asWork(workspace.repo, tip, `${checkpoint}^{tree}`, { conflicts, explanation });
    return { kind: 'merged', base, takenIn: incoming.isBase ? undefined : incoming.commit, files };
  });
}

async function asWork(
  repo: Repo,
  tip: string,
  tree: string,
  conflicts: Conflicts,
): Promise<Extract<Merging, { kind: 'merged' }>['files']> {
  const checkpoint = await writeCommit(repo, {
    tree,
    parents: [tip],
    message: checkpointMessage('A merge', tip),
  });
  return { base: tip, checkpoint, ...conflicts };
}
