import type { Merged, Offer } from '../../workflows/protocol/campaign.ts';
import type { Finding } from '../../workflows/protocol/proof.ts';
import { operations } from '../jobs/runner.ts';
import { verify } from '../proof/verify.ts';
import { campaignOf } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord } from '../store/sessions.ts';
import { getJson, ifDamaged } from '../store/store.ts';
import { listedUnit } from '../store/units.ts';
import { commitMessage } from '../workspace/commit-message.ts';
import { database, git } from '../workspace/git.ts';
import { applyOnto, type Repo } from '../workspace/index.ts';
import { isAncestor, readCheckpoint, writeCommit } from '../workspace/objects.ts';
import { linesOf } from './listing.ts';
import { noteExample } from './notes.ts';
import { strayedFiles } from './strayed.ts';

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
      const paths = applied.paths.slice(0, PATHS_NAMED);
      merged.push({
        id,
        kind: 'conflict',
        paths,
        others: await unitsThatChanged(repo, paths, files.base, candidate),
      });
      continue;
    }
    const isEmpty = applied.commit === candidate && assignment.kind !== 'sync';
    merged.push({ id, kind: 'applied', strayed: await strayedFiles(work, offer, list), isEmpty });
    candidate =
      assignment.kind === 'sync'
        ? await asMerge(repo, applied.commit, candidate, assignment, message)
        : applied.commit;
  }
  return { candidate, tree: (await readCheckpoint(repo, candidate)).tree, merged };
}

/** Where others have only added to the tip, their commit is the new tip. */
async function asMerge(
  repo: Repo,
  files: string,
  tip: string,
  { base, takenIn }: Offer['assignment'] & { kind: 'sync' },
  message: string,
): Promise<string> {
  const { tree } = await readCheckpoint(repo, files);
  if (
    takenIn &&
    tree === (await readCheckpoint(repo, takenIn)).tree &&
    (await isAncestor(repo, tip, takenIn))
  )
    return takenIn;
  return writeCommit(repo, { tree, parents: [tip, takenIn ?? base], message, author: repo.identity });
}

export async function land(
  work: Work,
  { from, to, ids, stored, room, example }: InputOf<'land'>,
): OutcomeOf<'land'> {
  const { repo, id } = work.spec.workspace;
  const { note } = await operations(work)('moveTip', repo, id, from, to);
  if (note) work.log.note(note, 'warning');
  if (example) await noteExample(work, example);
  const records = await Promise.all(ids.map((id) => getRecord(work.store, id).catch(ifDamaged)));
  const ofScripts = await Promise.all(stored.map((hash) => getJson<Finding[]>(work.store, hash)));
  const findings = [
    ...records.flatMap((record) => record?.status.proof?.findings ?? []),
    ...ofScripts.flat(),
  ];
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

/** By the trailer that each unit's commit has. */
async function unitsThatChanged(repo: Repo, paths: string[], from: string, to: string): Promise<string[]> {
  const format = '--format=%(trailers:key=Belay-Unit,valueonly)';
  const log = await git(database(repo), [
    'log',
    format,
    `${from}..${to}`,
    '--',
    ...paths.map((path) => `:(literal)${path}`),
  ]);
  return [...new Set(linesOf(log))].slice(0, PATHS_NAMED);
}

async function messageFor(
  { store, session, spec }: Work,
  { id, assignment, byScript }: Offer,
  list?: string,
): Promise<string> {
  if (assignment.kind === 'sync') {
    const task = `Merge ${assignment.takenIn ?? spec.workspace.repo.branch ?? assignment.base}`;
    return commitMessage({ task, account: '', session: session.id });
  }
  const status = byScript ? undefined : (await getRecord(store, id).catch(ifDamaged))?.status;
  const unit = (await listedUnit(store, list, assignment))?.name;
  const task = unit === undefined ? (status?.task ?? spec.task) : spec.task;
  return commitMessage({
    task,
    account: byScript ? `Made by the script: ${campaignOf(spec).script}` : (status?.result ?? ''),
    session: byScript ? session.id : id,
    unit,
    template: spec.settings.commit.subject,
  });
}
