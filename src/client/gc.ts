// Frees sessions that ended long ago. A family goes whole or not at all.
import { hostname } from 'node:os';
import { sharedFolder } from '../../activities/jobs/dependencies/known.ts';
import { localWorkspace } from '../../activities/jobs/hosts/localize.ts';
import { runnerOf } from '../../activities/jobs/runner.ts';
import { VECTORS, vectorsName } from '../../activities/knowledge/search/vectors.ts';
import { deleteEnvironment } from '../../activities/session/environments.ts';
import { readSpec, type Spec } from '../../activities/session/spec.ts';
import { rootOf } from '../../activities/store/ledger.ts';
import { deleteRecord, listRecords } from '../../activities/store/sessions.ts';
import { ifDamaged, pages, type Cursor, type Store } from '../../activities/store/store.ts';
import { sweep } from '../../activities/store/sweep.ts';
import { UsageError } from '../../activities/system/errors.ts';
import { exists, removeFolder } from '../../activities/workspace/folders.ts';
import { git, usersDatabase } from '../../activities/workspace/git.ts';
import { sessionRef } from '../../activities/workspace/names.ts';
import { removeWorkspace, type Workspace } from '../../activities/workspace/workspace.ts';
import { duration, durationMs } from '../../workflows/protocol/options.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { isFinal } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';

/** Records on their way out. A run that was cut short finds them here. */
const DOOMED = 'doomed';
/** A log of what freed sessions had on disk. Each host frees its own part, and keeps a cursor in `CURSORS`. */
const FREED = ['freed', 'all'] as const;
const CURSORS = 'gc-cursors';

export interface GcOptions {
  /** Such as `30d`. */
  olderThan: string;
  dryRun?: boolean;
}

export interface Collected {
  /** The ids of the root sessions. */
  freed: string[];
  /** Those that are old enough, but that a fork still builds on. */
  keptForForks: string[];
}

type Remains = Pick<Spec, 'workspace' | 'environment'>;
type Known = SessionRecord & { spec?: Spec };

export async function gc(context: Context, { olderThan, dryRun }: GcOptions): Promise<Collected> {
  const { store } = context;
  const { error } = duration.safeParse(olderThan);
  if (error) throw new UsageError(`"${olderThan}" is not an age: ${error.issues[0]?.message}.`);
  const before = new Date(Date.now() - durationMs(olderThan));
  const records = await withSpecs(store, await listRecords(store));
  const isOld = ({ status }: Known): boolean => isFinal(status) && new Date(status.updatedAt) < before;
  const young = new Set(records.filter((record) => !isOld(record)).map(({ ref }) => rootOf(ref)));
  const old = records.filter(({ ref }) => !young.has(rootOf(ref)));
  const sources = sourcesOf(records.filter(({ ref }) => young.has(rootOf(ref))));
  const doomed = old.filter(({ ref }) => !sources.has(rootOf(ref)));

  if (!dryRun) {
    for (const record of doomed) {
      await store.put(DOOMED, record.ref.uuid, record);
      await deleteRecord(store, record);
    }
    await free(context, before);
  }
  return { freed: rootIds(doomed), keptForForks: rootIds(old.filter(({ ref }) => sources.has(rootOf(ref)))) };
}

/** With its record gone, nobody can fork or continue a session. Whoever did so just before is seen here. */
async function free(context: Context, before: Date): Promise<void> {
  const { store } = context;
  const kept = await withSpecs(store, await listRecords(store));
  const needed = new Set([...kept.map(({ ref }) => rootOf(ref)), ...sourcesOf(kept)]);
  const waiting = await store.list<Known>(DOOMED);
  const doomed = waiting.filter(({ ref }) => !needed.has(rootOf(ref)));
  const spared = waiting.filter(({ ref }) => needed.has(rootOf(ref)));

  await store.append(...FREED, remainsOf(doomed));
  if (doomed.length > 0) await sweep(store, doomed, [...kept, ...spared], before);
  for (const { ref } of doomed) await store.delete(DOOMED, ref.uuid);

  const specs = [...kept, ...spared].flatMap(({ spec }) => spec ?? []);
  await freeDisk(context, specs);
  await store.deleteLogsExcept(VECTORS, specs.flatMap(vectorsOf));
}

/** Units that took turns in a slot share one. */
function remainsOf(records: Known[]): Remains[] {
  const specs = records.flatMap(({ spec }) => (spec && spec.kind !== 'subagent' ? spec : []));
  return [
    ...new Map(
      specs.map(({ workspace, environment }) => [workspace.name, { workspace, environment }]),
    ).values(),
  ];
}

/** What a kept session shares with a freed one is passed over, and comes up again when that session is freed. */
async function freeDisk({ store, home }: Context, kept: Spec[]): Promise<void> {
  const inUse = new Set(
    kept.flatMap(({ workspace, environment }) => [
      workspace.id,
      environment,
      workspace.repo.checkpoints,
      sharedFolder(home, workspace.repo),
    ]),
  );
  const reader = `${hostname()}:${home.root}`;
  const from = await store.get<Cursor>(CURSORS, reader).catch(ifDamaged);
  for await (const { items, cursor } of pages<Remains>(store, ...FREED, from)) {
    for (const remains of items) {
      const workspace = localWorkspace(remains.workspace, home);
      await runnerOf(home, workspace).remove();
      await removeWorkspace(workspace);
      if (!inUse.has(workspace.id) && !workspace.repo.origin) await dropCheckpoints(workspace);
      for (const folder of [workspace.repo.checkpoints, sharedFolder(home, workspace.repo)])
        if (folder && !inUse.has(folder)) await removeFolder(folder);
      if (!inUse.has(remains.environment)) await deleteEnvironment(home, remains.environment);
    }
    await store.put(CURSORS, reader, cursor);
  }
}

/** The branch stays, and so does the tip, which may hold work that the branch could not follow. */
async function dropCheckpoints({ repo, id }: Workspace): Promise<void> {
  const patterns = [sessionRef(id, 'workspaces'), sessionRef(id, 'kept')];
  if (!(await exists(repo.gitDir))) return;
  const orders = await git(usersDatabase(repo), ['for-each-ref', '--format=delete %(refname)', ...patterns]);
  if (orders) await git(usersDatabase(repo), ['update-ref', '--stdin'], `${orders}\n`);
}

/** An endpoint that is misspelled has never given any. */
function vectorsOf({ workspace, settings: { embeddings } }: Spec): string[] {
  try {
    return embeddings ? [vectorsName(workspace.repo, embeddings)] : [];
  } catch {
    return [];
  }
}

async function withSpecs(store: Store, records: SessionRecord[]): Promise<Known[]> {
  const known = [];
  for (const record of records) {
    known.push({ ...record, spec: await readSpec(store, record.ref.spec).catch(ifDamaged) });
  }
  return known;
}

function sourcesOf(records: Known[]): Set<string> {
  return new Set(records.flatMap(({ spec }) => spec?.sources ?? []));
}

function rootIds(records: SessionRecord[]): string[] {
  return records.flatMap(({ ref }) => (ref.ancestors.length === 0 ? [ref.id] : [])).sort();
}
