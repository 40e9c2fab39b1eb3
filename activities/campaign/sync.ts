import { declining, fetchBase } from '../jobs/workspace.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { mergeForAgent } from '../workspace/conflicts.ts';
import { checkpointMessage, isAncestor, writeCommit } from '../workspace/objects.ts';
import { resolveBase } from '../workspace/sync.ts';

/** The merge as work on top of the tip, so that it lands like any other. */
export function mergeBase(work: Work, { tip, ref }: InputOf<'mergeBase'>): OutcomeOf<'mergeBase'> {
  const { repo } = work.spec.workspace;
  return declining(async () => {
    await fetchBase(work);
    const base = await resolveBase(repo, ref);
    if (await isAncestor(repo, base, tip)) return { kind: 'current' };
    const { tree, ...conflicts } = await mergeForAgent(repo, tip, base);
    const checkpoint = await writeCommit(repo, {
      tree,
      parents: [tip],
      message: checkpointMessage('Merge the base', tip),
    });
    return {
      kind: 'merged',
      base,
      files: { base: tip, checkpoint, ...conflicts },
    };
  });
}
