// Divides a campaign's change by files. No file is in two pieces, so they cannot conflict, however they are merged.
import type { Files } from '../../workflows/protocol/activities.ts';
import type { Division, Target } from '../../workflows/protocol/pulls.ts';
import { launchOf, positionOf, type Position } from '../../workflows/protocol/session.ts';
import { someOf } from '../../workflows/protocol/text.ts';
import { saveSpec, type Spec } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord, readSteps } from '../store/sessions.ts';
import { getJson, ifDamaged, putJson } from '../store/store.ts';
import { BelayError } from '../system/errors.ts';
import { database, rawFields, shown } from '../workspace/git.ts';
import { checkpointMessage, treeChanges, withChanges, writeCommit } from '../workspace/objects.ts';
import type { Repo } from '../workspace/repo.ts';
import { readTreeFile, treeFiles } from '../workspace/tree-files.ts';
import { workspaceFor } from '../workspace/workspace.ts';
import { onForge } from './access.ts';
import { CODEOWNERS_PATHS } from './code-owners.ts';
import { FORGE_KINDS } from './forges/index.ts';
import { divide, type Part } from './parts.ts';

const MAX_PARTS = 100;
const NAMES_LISTED = 5;

export function divideWork(work: Work, input: InputOf<'divideWork'>): OutcomeOf<'divideWork'> {
  const { repo } = work.spec.workspace;
  const { base, checkpoint, split, target } = input;
  return onForge(work, target, async (_, { kind }) => {
    const syntax = kind === FORGE_KINDS.gitea ? ('gitea' as const) : ('github' as const);
    const owners = split === 'owners' ? { text: await readCodeOwners(repo, base), syntax } : undefined;
    const parts = divide(await changesWithRenames(repo, base, checkpoint), split, owners);
    if (parts.length > MAX_PARTS) {
      throw new BelayError(
        `That would make ${parts.length} pull requests, and the limit is ${MAX_PARTS}.\nGive \`belay pr\` a --split that makes fewer.`,
      );
    }
    return {
      kind: 'divided' as const,
      parts: await putJson(work.store, { version: 1, parts }),
      count: parts.length,
    };
  });
}

export async function assembleParts(work: Work, input: InputOf<'assembleParts'>): OutcomeOf<'assembleParts'> {
  return assemble(work, input.files, await readParts(work, input, input.chosen), input.files.base);
}

/** The piece's session: new, with its work done and still to be checked, or as it was when it was last followed. */
export async function briefPiece(work: Work, input: InputOf<'briefPiece'>): OutcomeOf<'briefPiece'> {
  const { store, home, spec, session } = work;
  const { pieces, index, below, draft } = input;
  const { parts: chosen = [], on, session: { id = '' } = {} } = pieces[index] ?? {};
  const target: Target = { ...input.target, base: below?.branch ?? input.target.base };
  const piece = {
    options: { draft },
    target,
    below: below && { number: below.number, branch: below.branch },
  };

  const record = await getRecord(store, id).catch(ifDamaged);
  const last =
    record?.ref.ancestors.at(-1) === session.uuid && (await readSteps(store, record.ref.uuid)).at(-1);
  if (record && last) {
    const account = record.status.state === 'done' ? (record.status.result ?? '') : undefined;
    const launch = launchOf(record.profile, { record, position: positionOf(last) });
    return { launch: { ...launch, piece: { ...piece, findings: [], account } } };
  }

  const parts = await readParts(work, input, chosen);
  const name = someOf(
    parts.map((part) => part.name),
    NAMES_LISTED,
  );
  const lower = on === undefined ? undefined : await getRecord(store, pieces[on]?.session?.id ?? '');
  const files = await assemble(work, input.files, parts, lower?.status.proof?.commit ?? input.files.base);
  const account = [
    `Piece ${index + 1} of ${pieces.length} of the campaign ${session.id}: ${name}.`,
    parts.length > 1 && 'These parts were joined, since they pass the checks only together.',
    below
      ? `It is stacked on ${below.branch}, without which it fails the checks. Merge that first; Belay then moves this one to the base.`
      : 'It needs no other piece.',
  ]
    .filter(Boolean)
    .join(' ');
  const { name: folder, ...workspace } = spec.workspace;
  const profile = await saveSpec(store, {
    ...spec,
    task: taskOf(spec.task, name),
    campaign: undefined,
    notes: [],
    workspace: workspaceFor(home, {
      ...workspace,
      id: id.replace(/\.(?=piece-\d+$)/, '-'),
      name: `${folder}-${id.split('-').at(-1)}`,
    }),
    settings: { ...spec.settings, pr: false, budget: {} as Spec['settings']['budget'] },
  });
  const text = `Other agents have done the task, and your files hold this share of their work. Change only what is asked of you now. ${account}`;
  const position: Position = {
    step: 1,
    additions: [{ kind: 'note', text }],
    ...files,
    mode: 'auto',
    plan: [],
  };
  const findings = (await getRecord(store, session.id))?.status.proof?.findings ?? [];
  const launch = launchOf(profile, {
    position: { ...position, mode: profile.mode === 'plan' ? 'auto' : profile.mode },
  });
  return { launch: { ...launch, piece: { ...piece, findings, account } } };
}

function taskOf(task: string, name: string): string {
  return task.includes('{unit}') ? task.replaceAll('{unit}', () => name) : `${name}: ${task.trim()}`;
}

async function readParts(
  { store }: Work,
  division: Pick<Division, 'parts'>,
  chosen: number[],
): Promise<Part[]> {
  const { parts } = await getJson<{ parts: Part[] }>(store, division.parts);
  return parts.filter((_, index) => chosen.includes(index));
}

/** A checkpoint on `base`, with these parts' files as the whole change has them. */
async function assemble({ spec }: Work, whole: Files, parts: Part[], base: string): Promise<Files> {
  const { repo } = spec.workspace;
  const paths = new Set(parts.flatMap((part) => part.paths));
  const changes = (await treeChanges(repo, whole.base, whole.checkpoint)).filter(({ rawPath }) =>
    paths.has(shown(rawPath)),
  );
  const tree = await withChanges(repo, base, changes);
  return {
    base,
    checkpoint: await writeCommit(repo, {
      tree,
      parents: [base],
      message: checkpointMessage('A piece', base),
    }),
  };
}

async function changesWithRenames(
  repo: Repo,
  from: string,
  to: string,
): Promise<{ path: string; from?: string }[]> {
  const flags = ['-r', '-z', '--name-status', '--find-renames', '--ignore-submodules=none'];
  const fields = (await rawFields(database(repo), ['diff-tree', ...flags, from, to])).map(shown);
  const changes = [];
  for (let at = 0; at < fields.length;) {
    const from = fields[at++]?.startsWith('R') ? fields[at++] : undefined;
    changes.push({ path: fields[at++] ?? '', from });
  }
  return changes;
}

async function readCodeOwners(repo: Repo, base: string): Promise<string> {
  const files = await treeFiles(repo, base);
  const [file] = CODEOWNERS_PATHS.flatMap((wanted) => files.filter(({ path }) => path === wanted));
  if (file) return readTreeFile(repo, file);
  throw new BelayError(
    'The base has no CODEOWNERS file to split by.\nGive `belay pr` --split dir, or a number of files.',
  );
}
