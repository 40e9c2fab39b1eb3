// Divides a campaign's change by files. No file is in two pieces, so they cannot conflict, however they are merged.
import type { Files } from '../../workflows/protocol/activities.ts';
import type { Division } from '../../workflows/protocol/pulls.ts';
import { launchOf, positionOf, type Addition } from '../../workflows/protocol/session.ts';
import { plural, someOf } from '../../workflows/protocol/text.ts';
import { saveSpec, type Spec } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord, readSteps } from '../store/sessions.ts';
import { getJson, ifDamaged, putJson } from '../store/store.ts';
import { defuse } from '../system/defuse.ts';
import { BelayError } from '../system/errors.ts';
import { database, rawFields, shown } from '../workspace/git.ts';
import { checkpointMessage, treeChanges, withChanges, writeCommit } from '../workspace/objects.ts';
import type { Repo } from '../workspace/repo.ts';
import { mergeInto } from '../workspace/sync.ts';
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
  return assemble(work, input.files, await readParts(work, input, input.chosen));
}

/** The piece's session: new, with its work done and still to be checked, or as it was when it was last followed. */
export async function briefPiece(work: Work, input: InputOf<'briefPiece'>): OutcomeOf<'briefPiece'> {
  const { store, session } = work;
  const { pieces, index, below = [], draft } = input;
  const { parts: chosen = [], on, session: { id = '' } = {} } = pieces[index] ?? {};
  const target = { ...input.target, base: below[0]?.branch ?? input.target.base };
  const known = { options: { draft }, target, below };

  const record = await getRecord(store, id).catch(ifDamaged);
  const last =
    record?.ref.ancestors.at(-1) === session.uuid && (await readSteps(store, record.ref.uuid)).at(-1);
  if (record && last) {
    const account = record.status.state === 'done' ? (record.status.result ?? '') : undefined;
    const launch = launchOf(record.profile, { record, position: positionOf(last) });
    return { launch: { ...launch, piece: { ...known, findings: [], account } } };
  }

  const parts = await readParts(work, input, chosen);
  const account = [
    `Piece ${index + 1} of ${pieces.length} of the campaign ${session.id}: ${nameOf(parts)}.`,
    ...(parts.length > 1 ? ['These parts were joined, since they pass the checks only together.'] : []),
    below[0]
      ? `It fails the checks without ${below[0].branch}, so it is stacked on that until that is merged.`
      : 'It needs no other piece.',
  ].join(' ');
  const alone = await assemble(work, input.files, parts);
  const lower =
    on === undefined ? undefined : (await getRecord(store, pieces[on]?.session?.id ?? ''))?.following?.head;
  const { base, checkpoint, conflicts } = lower
    ? await mergeInto(work.spec.workspace.repo, alone.checkpoint, lower, 'Stack the piece')
    : { ...alone, conflicts: [] };

  const profile = await saveSpec(store, specOf(work, id, parts));
  const text = `Other agents have done the task, and your files hold this share of their work. Change only what is asked of you now. ${account}`;
  const additions: Addition[] = [{ kind: 'note', text }];
  const position = { step: 1, additions, base, checkpoint, conflicts, mode: profile.mode, plan: [] };
  const findings = (await getRecord(store, session.id))?.status.proof?.findings ?? [];
  return { launch: { ...launchOf(profile, { position }), piece: { ...known, findings, account } } };
}

/** It has a branch and a workspace of its own, and only the campaign's budget. */
function specOf({ home, spec }: Work, id: string, parts: Part[]): Spec {
  const { workspace, settings } = spec;
  const suffix = id.slice(id.lastIndexOf('.') + 1);
  return {
    ...spec,
    task: taskOf(spec.task, parts),
    campaign: undefined,
    notes: [],
    workspace: workspaceFor(home, {
      ...workspace,
      id: `${workspace.id}-${suffix}`,
      name: `${workspace.name}-${suffix}`,
    }),
    settings: { ...settings, pr: false, budget: {} as Spec['settings']['budget'] },
  };
}

/** Its first line becomes the title. An owner's name there must not mention them. */
function taskOf(task: string, parts: Part[]): string {
  const files = plural(parts.flatMap(({ paths }) => paths).length, 'file');
  const name = defuse(nameOf(parts).replace(/(?<!\S)@/g, ''));
  return task
    .trim()
    .replaceAll('{unit}', files)
    .replace(/\.?$/m, () => ` (${name})`);
}

function nameOf(parts: Part[]): string {
  return someOf(
    parts.map(({ name }) => name),
    NAMES_LISTED,
  );
}

async function readParts(
  { store }: Work,
  division: Pick<Division, 'parts'>,
  chosen: number[],
): Promise<Part[]> {
  const { parts } = await getJson<{ parts: Part[] }>(store, division.parts);
  return parts.filter((_, index) => chosen.includes(index));
}

/** A checkpoint on the base, with these parts' files as the whole change has them. */
async function assemble({ spec }: Work, whole: Files, parts: Part[]): Promise<Files> {
  const { base } = whole;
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
  const files = await treeFiles(repo, base, CODEOWNERS_PATHS);
  const [file] = CODEOWNERS_PATHS.flatMap((wanted) => files.filter(({ path }) => path === wanted));
  if (file) return readTreeFile(repo, file);
  throw new BelayError(
    'The base has no CODEOWNERS file to split by.\nGive `belay pr` --split dir, or a number of files.',
  );
}
