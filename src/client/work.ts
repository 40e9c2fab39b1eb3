// A session's files, as the user's own git sees them.
import { localWorkspace, mirrorWithCheckpoints } from '../../activities/jobs/hosts/localize.ts';
import { runnerOf } from '../../activities/jobs/runner.ts';
import { readSpec } from '../../activities/session/spec.ts';
import { rootOf } from '../../activities/store/ledger.ts';
import { listRecords } from '../../activities/store/sessions.ts';
import { BelayError, UsageError } from '../../activities/system/errors.ts';
import {
  baseMoved,
  changedFiles,
  diffstat,
  streamDiff,
  type ChangedFile,
  type DiffOptions,
  type Diffstat,
} from '../../activities/workspace/changes.ts';
import type { Repo } from '../../activities/workspace/index.ts';
import { mergeResult, type Merged, type MergeStyle } from '../../activities/workspace/merge.ts';
import { sessionRef } from '../../activities/workspace/names.ts';
import { isAncestor } from '../../activities/workspace/objects.ts';
import { readRef } from '../../activities/workspace/refs.ts';
import { locateRepo } from '../../activities/workspace/repo.ts';
import { resolveBase } from '../../activities/workspace/sync.ts';
import { isGitUrl } from '../../activities/workspace/url.ts';
import { removeWorkspace, type Workspace } from '../../activities/workspace/workspace.ts';
import { describeProof } from '../../workflows/protocol/proof.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded, type Status } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { inspect } from './inspect.ts';
import { knownRecord } from './watch.ts';

export interface Changes extends Diffstat {
  paths: ChangedFile[];
  /** The branch that the session started from, and how many of its commits the session lacks. */
  baseBranch: string | null;
  baseMoved: number;
}

export interface MergeOptions extends MergeStyle {
  /** A worktree of the session's repository. Any other folder stands for the one where it started. */
  into?: string;
}

/** Undefined until the session has a workspace. */
export async function changes(context: Context, id: string, ref?: string): Promise<Changes | undefined> {
  return changesOf(context, await currentRecord(context, id), ref);
}

export async function changesOf(
  context: Pick<Context, 'home' | 'store'>,
  record: Pick<SessionRecord, 'ref' | 'status'>,
  ref?: string,
): Promise<Changes | undefined> {
  const { base, checkpoint } = record.status;
  if (!base || !checkpoint) return undefined;
  const { repo } = await workspaceOf(context, record);
  const [counts, paths, moved] = await Promise.all([
    diffstat(repo, base, checkpoint),
    changedFiles(repo, base, checkpoint),
    baseMoved(repo, base, ref, record.status.proof?.commit),
  ]);
  return { ...counts, paths, baseBranch: repo.branch, baseMoved: moved };
}

export async function* diff(context: Context, id: string, options: DiffOptions): AsyncGenerator<Uint8Array> {
  const record = await currentRecord(context, id);
  const { base, checkpoint } = record.status;
  if (!base || !checkpoint) return;
  yield* streamDiff((await workspaceOf(context, record)).repo, base, checkpoint, options);
}

export async function merge(context: Context, id: string, { into, ...style }: MergeOptions): Promise<Merged> {
  const record = await currentRecord(context, id);
  const { state } = record.status;
  const repo = await repoToMergeIn(context, record);
  const here = into === undefined ? undefined : await locateRepo(into).catch(() => undefined);
  const merged = await mergeResult(here?.gitDir === repo.gitDir ? here.root : repo.root, id, style);
  if (merged.kind === 'merged') for (const text of await caveatsOf(repo, record.status)) context.notify(text);
  if (merged.kind !== 'up-to-date' || state === 'done') return merged;
  throw new BelayError(
    `${id} has no finished work to merge: its state is ${state}. \`belay diff\` shows what it has so far.`,
  );
}

/** The repository that the session began in. It refuses work that cannot be merged there. */
export async function repoToMergeIn(context: Context, record: SessionRecord): Promise<Repo> {
  const { id, parent } = record.status;
  if (isGitUrl(record.profile.repo)) {
    const { repo, branch } = record.profile;
    throw new UsageError(
      `${id} pushes its work to ${branch} at ${repo}. Merge that branch there, or pull it.`,
    );
  }
  const { repo, inPlace } = await workspaceOf(context, record);
  if (parent) throw new UsageError(`${id} works for ${parent}. Merge that.`);
  if (inPlace) throw new UsageError(`${id} worked in place, so its changes are in ${repo.root} already.`);
  await checkIsShown(repo, record.status);
  return repo;
}

/** After a rewind, or in the middle of a further task, the branch holds other work than `belay diff` shows. */
async function checkIsShown(repo: Repo, { id, branch, base, checkpoint, units }: Status): Promise<void> {
  const tip = await readRef(repo, sessionRef(id, 'tip'));
  if (units || !tip || !base || !checkpoint || (await isAncestor(repo, tip, base))) return;
  if ((await changedFiles(repo, tip, checkpoint)).length === 0) return;
  throw new BelayError(
    `${id} has other files now than when it last finished, so nothing was merged. Let it finish to merge what \`belay diff\` shows, or take the earlier work with \`git merge ${branch}\`.`,
  );
}

/** What someone who has merged the work should know was not checked. */
async function caveatsOf(repo: Repo, { id, branch, state, proof }: Status): Promise<string[]> {
  const hasOthers = await hasUncheckedCommits(repo, { id, branch });
  return [
    state !== 'done' && `${id} is ${state}, not done. You have what it had finished.`,
    hasOthers &&
      `${branch} has commits that are not Belay's. They were merged too, and Belay has not checked them.`,
    ...(proof ? describeProof(proof).flatMap(({ text, isWarning }) => (isWarning ? text : [])) : []),
  ].filter((text) => typeof text === 'string');
}

/** Whether others have added commits to the branch that the session has not taken in. */
export async function hasUncheckedCommits(
  repo: Repo,
  { id, branch }: Pick<Status, 'id' | 'branch'>,
): Promise<boolean> {
  const [tip, head] = await Promise.all(
    [sessionRef(id, 'tip'), `refs/heads/${branch}`].map((ref) => readRef(repo, ref)),
  );
  return Boolean(tip && head && !(await isAncestor(repo, head, tip)));
}

export async function remove(context: Context, id: string): Promise<void> {
  const record = await currentRecord(context, id);
  if (record.status.parent) throw new UsageError(`${id} works for ${record.status.parent}. Remove that.`);
  // Children outlive a parent that was terminated, and work in its workspace.
  const children = (await listRecords(context.store)).filter(
    ({ ref }) => ref.ancestors[0] === record.ref.uuid,
  );
  for (const { ref, status } of [record, ...children]) {
    if (!hasEnded(status.state) && (await inspect(context, ref.id)).open) {
      throw new BelayError(
        `${ref.id} has not ended, and needs the workspace. End it first with \`belay stop\`.`,
      );
    }
  }
  // The pieces of a campaign have workspaces of their own.
  for (const one of [record, ...children.filter(({ profile }) => profile.kind === 'root')]) {
    if (!one.ref.spec) continue;
    const workspace = await workspaceOf(context, one);
    await runnerOf(context.home, workspace).remove();
    await removeWorkspace(workspace);
  }
}

/** A sync may be queued behind the step in hand, and a refusal then would reach only the log. */
export async function checkSync(context: Context, id: string, ref: string | undefined): Promise<void> {
  const { repo } = await workspaceOf(context, await knownRecord(context, id));
  // A remote's branches are fetched by the worker.
  if (!repo.origin) await resolveBase(repo, ref);
}

/** Nothing changes in an ended session, so that case needs no engine. */
export async function currentRecord(context: Context, id: string): Promise<SessionRecord> {
  const stored = await knownRecord(context, id);
  return hasEnded(stored.status.state) ? stored : (await inspect(context, id)).record;
}

export async function workspaceOf(
  { store, home }: Pick<Context, 'home' | 'store'>,
  { ref }: Pick<SessionRecord, 'ref'>,
): Promise<Workspace> {
  if (!ref.spec) throw new BelayError(`${ref.id} has no workspace. \`belay status\` says why.`);
  const spec = await readSpec(store, ref.spec);
  return localWorkspace(spec.workspace, home, await mirrorWithCheckpoints(store, home, spec, rootOf(ref)));
}
