import { Hono } from 'hono';
import * as z from 'zod';
import { BelayError, plainMessageOf } from '../../../activities/system/errors.ts';
import { type MergePreview, previewMerge } from '../../../activities/workspace/merge.ts';
import { pullOptions } from '../../../workflows/protocol/options.ts';
import { pullLacking } from '../../../workflows/protocol/pulls.ts';
import type { SessionRecord } from '../../../workflows/protocol/session.ts';
import { accountsOf, warningsOf } from '../../client/accounts.ts';
import type { Client } from '../../client/client.ts';
import type { Context } from '../../client/context.ts';
import { readLog } from '../../client/events.ts';
import { preparePull } from '../../client/pull.ts';
import {
  type Changes,
  changesOf,
  currentRecord,
  hasUncheckedCommits,
  merge,
  repoToMergeIn,
} from '../../client/work.ts';
import { bodyOf, sessionOf } from './request.ts';

export interface Result {
  accounts: string[];
  warnings: string[];
  changes?: Omit<Changes, 'paths'>;
  /** These two are absent unless there is finished work to take. */
  merge?: Preview | Refusal;
  pull?: { kind: 'possible' } | Refusal;
  /** The number of a pull request that lacks the latest work, since nothing follows it any more. */
  outdatedPull?: number;
}

/** `hasUnchecked`: the branch has commits of others, which are in neither the diff nor the proof. */
type Preview = MergePreview & { hasUnchecked: boolean };

interface Refusal {
  kind: 'refused';
  reason: string;
}

/** `source` and `into` are those of the preview that the person saw. */
const mergeBody = z.strictObject({
  source: z.string(),
  into: z.string(),
  squash: z.boolean().optional(),
  message: z.string().optional(),
});
export type MergeBody = z.infer<typeof mergeBody>;

/** The work of a session that has ended, and the ways to take it. */
export function resultRoutes(client: Client, context: Context): Hono {
  return new Hono()
    .get('/sessions/:id/result', async (c) => {
      const { id } = await sessionOf(client, c);
      return c.json(await resultOf(context, await currentRecord(context, id)));
    })
    .post('/sessions/:id/merge', async (c) => {
      const { id } = await sessionOf(client, c);
      return c.json(await mergeAsSeen(context, id, await bodyOf(c, mergeBody)));
    })
    .post('/sessions/:id/pr', async (c) => {
      const session = await sessionOf(client, c);
      return c.json(await session.pr(await bodyOf(c, pullOptions)));
    });
}

async function resultOf(context: Context, record: SessionRecord): Promise<Result> {
  const { ref, status } = record;
  const [log, changes] = await Promise.all([
    readLog(context.store, ref.uuid),
    ref.spec ? changesOf(context, record) : undefined,
  ]);
  const told = { accounts: accountsOf(status, log), warnings: warningsOf(status, log) };
  if (!changes) return told;
  const { files, insertions, deletions, baseBranch, baseMoved } = changes;
  const result = { ...told, changes: { files, insertions, deletions, baseBranch, baseMoved } };
  // What a campaign has landed has passed its checks, however it ended.
  const isFinished = status.state === 'done' || status.units !== undefined;
  if (status.parent || files === 0 || !isFinished) return result;
  const [merge, pull] = await Promise.all([
    previewOf(context, record).catch(asRefusal),
    preparePull(context, record, changes, {}).then(() => ({ kind: 'possible' }) as const, asRefusal),
  ]);
  const outdatedPull = pullLacking(record.following, status.proof?.commit)?.number;
  // The status has a notice of that, which the page words for its own buttons.
  const warnings = result.warnings.filter((text) => !outdatedPull || text !== status.notice);
  return { ...result, warnings, merge, pull, outdatedPull };
}

async function previewOf(context: Context, record: SessionRecord): Promise<Preview> {
  const repo = await repoToMergeIn(context, record);
  const preview = await previewMerge(repo.root, record.ref.id);
  return { ...preview, hasUnchecked: await hasUncheckedCommits(repo, record.status) };
}

/** The page may be hours old, and another branch checked out since. */
async function mergeAsSeen(
  context: Context,
  id: string,
  { source, into, ...style }: MergeBody,
): Promise<{ commit: string }> {
  const now = await previewOf(context, await currentRecord(context, id));
  if (now.into !== into) throw new BelayError(`Nothing was merged: your checkout is now on ${now.into}.`);
  if (now.source !== source)
    throw new BelayError('Nothing was merged: the work has changed. Look at it again.');
  // The page has shown the caveats beforehand.
  const merged = await merge({ ...context, notify: () => {} }, id, style);
  if (merged.kind === 'merged') return { commit: merged.commit };
  throw new BelayError(
    `Nothing was merged: ${into} ${merged.kind === 'conflict' ? 'now conflicts with' : 'already has'} this work.`,
  );
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof BelayError) return { kind: 'refused', reason: plainMessageOf(error) };
  throw error;
}
