import { join } from 'node:path';
import type { Files } from '../../workflows/protocol/activities.ts';
import { policyOf } from '../jobs/policy.ts';
import { mayRead } from '../permissions/decide.ts';
import type { Work } from '../session/work.ts';
import { changedFiles, diff, type DiffOptions } from '../workspace/index.ts';

/** The diff as a model may see it: without the files that a rule keeps it from reading. */
export async function readableDiff(
  work: Work,
  { base, checkpoint }: Files,
  options: DiffOptions & { limit: number },
): Promise<{ text: string; clipped: boolean }> {
  const { repo } = work.spec.workspace;
  const policy = await policyOf(work, 'auto');
  const denied = (await changedFiles(repo, base, checkpoint)).filter(
    ({ path }) => !mayRead(join(policy.root, path), policy),
  );
  const paths = [
    ...(options.paths ?? []).map((path) => `:(literal)${path}`),
    ...denied.map(({ path }) => `:(literal,exclude)${path}`),
  ];
  return diff(repo, base, checkpoint, { ...options, paths });
}
