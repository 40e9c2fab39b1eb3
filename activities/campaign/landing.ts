import { posix } from 'node:path';
import type { Merged, Offer } from '../../workflows/protocol/campaign.ts';
import { operations } from '../jobs/runner.ts';
import { verify } from '../proof/verify.ts';
import { campaignOf } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord } from '../store/sessions.ts';
import { ifDamaged } from '../store/store.ts';
import { readList } from '../store/units.ts';
import { commitMessage } from '../workspace/commit-message.ts';
import { applyOnto, changedFiles } from '../workspace/index.ts';
import { writeCommit } from '../workspace/objects.ts';

const PATHS_NAMED = 10;

export async function mergeUnits(
  work: Work,
  { tip, list, offers }: InputOf<'mergeUnits'>,
): OutcomeOf<'mergeUnits'> {
  const { repo } = work.spec.workspace;
  const merged: Merged[] = [];
  let candidate = tip;
  for (const offer of offers) {
    const { id, assignment, files } = offer;
    const message = await messageFor(work, offer, list);
    const applied = await applyOnto(repo, candidate, files, message);
    if (applied.kind === 'conflict') {
      merged.push({ id, kind: 'conflict', paths: applied.paths.slice(0, PATHS_NAMED) });
      continue;
    }
    const isEmpty = applied.commit === candidate && assignment.kind !== 'sync';
    merged.push({ id, kind: 'applied', strayed: await strayedFiles(work, offer, list), isEmpty });
    const tree = `${applied.commit}^{tree}`;
    candidate =
      assignment.kind === 'sync'
        ? await writeCommit(repo, {
            tree,
            parents: [candidate, assignment.base],
            message,
            author: repo.identity,
          })
        : applied.commit;
  }
  return { candidate, merged };
}

export async function land(work: Work, { from, to, ids, room }: InputOf<'land'>): OutcomeOf<'land'> {
  const { repo, id } = work.spec.workspace;
  const { note } = await operations(work)('moveTip', repo, id, from, to);
  if (note) work.log.note(note, 'warning');
  const records = await Promise.all(ids.map((id) => getRecord(work.store, id).catch(ifDamaged)));
  const findings = records.flatMap((record) => record?.status.proof?.findings ?? []);
  return {
    notice: note,
    findings: findings.slice(0, room),
    moreFindings: Math.max(0, findings.length - room),
  };
}

export async function finalVerify(work: Work, input: InputOf<'finalVerify'>): OutcomeOf<'finalVerify'> {
  const { spec } = work;
  const final = { ...spec, settings: { ...spec.settings, verify: campaignOf(spec).finalVerify } };
  const files = { base: input.origin, checkpoint: input.tip };
  return verify({ ...work, spec: final }, { ...input, ...files, baseline: false });
}

async function messageFor(
  { store, session, spec }: Work,
  { id, assignment }: Offer,
  list?: string,
): Promise<string> {
  if (assignment.kind === 'sync') {
    const task = `Merge ${spec.workspace.repo.branch ?? assignment.base}`;
    return commitMessage({ task, account: '', session: session.id });
  }
  const status = (await getRecord(store, id).catch(ifDamaged))?.status;
  const unit =
    assignment.kind === 'listed' ? (await readList(store, list))[assignment.index]?.name : undefined;
  const task = unit === undefined ? (status?.task ?? spec.task) : spec.task;
  return commitMessage({
    task,
    account: status?.result ?? '',
    session: id,
    unit,
    template: spec.settings.commit.subject,
  });
}

/** For a unit that is a file or a folder, what it changed elsewhere. A new extension is still its own file. */
async function strayedFiles(
  { spec, store }: Work,
  { assignment, files }: Offer,
  list?: string,
): Promise<string[]> {
  if (assignment.kind !== 'listed') return [];
  const { repo } = spec.workspace;
  const name = (await readList(store, list))[assignment.index]?.name ?? '';
  const own = posix.join(repo.subfolder, name).replace(/\/$/, '');
  const stem = (path: string): string => path.slice(0, path.length - posix.extname(path).length);
  const changed = (await changedFiles(repo, files.base, files.checkpoint)).map(({ path }) => path);
  const others = changed.filter((path) => stem(path) !== stem(own) && !path.startsWith(`${own}/`));
  const isPath = campaignOf(spec).each !== undefined || others.length < changed.length;
  return isPath ? others.slice(0, PATHS_NAMED) : [];
}
