import { dirname } from 'node:path';
import { policyOf } from '../../../jobs/policy.ts';
import type { Policy } from '../../../permissions/policy.ts';
import type { Instructions, Spec } from '../../../session/spec.ts';
import type { Work } from '../../../session/work.ts';
import type { Briefed } from '../../../store/transcript/chain.ts';
import { maskSecrets } from '../../../system/secrets.ts';
import { Collector } from './collect.ts';
import { InstructionFiles } from './files.ts';

// Which instructions the model gets, and when: those that always hold in the system prompt, the others in notes.

type Told = Pick<Briefed, 'folders' | 'instructions'>;

interface Briefing {
  notes: string[];
  told: Told;
}

/** What calls for more instructions. All paths are relative to the workspace. */
interface Cues {
  folders: string[];
  files: string[];
  /** The names of rules that an earlier chain was given. */
  rules: string[];
}

/** The user's own instructions, then those for the whole repository. */
export async function readGeneralInstructions(
  { userInstructions: own }: Spec,
  policy: Policy,
): Promise<Instructions> {
  const collector = new Collector(new InstructionFiles(policy), own?.given);
  await collector.addFolder('');
  await collector.addGeneralRules();
  const { sections, warnings, given } = collector.result;
  return {
    sections: [...(own?.sections ?? []), ...sections],
    warnings: [...(own?.warnings ?? []), ...warnings],
    given,
  };
}

/** The instructions that `cues` call for and the model lacks. `folders` are those that have any. */
export async function readLocalInstructions(
  policy: Policy,
  given: Told['instructions'],
  cues: Cues,
): Promise<Instructions & { folders: string[] }> {
  const collector = new Collector(new InstructionFiles(policy), given);
  const folders = [];
  for (const folder of new Set(cues.folders)) if (await collector.addFolder(folder)) folders.push(folder);
  await collector.addRulesFor(cues.files, cues.rules);
  return { ...collector.result, folders };
}

/** The model is warned too, since it may be able to read what it lacks. */
export function describeInstructions({ sections, warnings }: Instructions): string[] {
  return [...sections, ...(warnings.length > 0 ? [warnings.map((text) => `[${text}]`).join('\n')] : [])];
}

/** The sections of the system prompt. */
export async function generalInstructions(work: Work): Promise<string[]> {
  if (work.spec.role?.audits) return [];
  return deliver(work, await readGeneralInstructions(work.spec, await policyOf(work, 'auto')));
}

/** For a new chain: the instructions of the folder that the user started in, and those that the last chain had. */
export async function introduceInstructions(work: Work, earlier?: Told): Promise<Briefing> {
  const { spec } = work;
  if (spec.role?.audits) return { notes: [], told: { folders: [] } };
  const { given } = await readGeneralInstructions(spec, await policyOf(work, 'auto'));
  const folders = [...(earlier?.folders ?? []), ...foldersDownTo(spec.workspace.repo.subfolder)];
  const rules = earlier?.instructions?.files ?? [];
  return brief(work, { folders: [], instructions: given }, { folders, files: [], rules });
}

/** Between steps: the instructions for `files`, which calls have just worked on. */
export async function catchUpOnInstructions(work: Work, files: string[], told: Told): Promise<Briefing> {
  const { folders: known, instructions } = told;
  if (work.spec.role?.audits) return { notes: [], told: { folders: known } };
  const folders = files.flatMap(foldersDownTo).filter((folder) => !known.includes(folder));
  return brief(work, { folders: known, instructions }, { folders, files, rules: [] });
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. A dependency's instructions are not the user's. */
export function foldersDownTo(path: string): string[] {
  if (path === '' || path === '.' || path.split('/').includes('node_modules')) return [];
  return [...foldersDownTo(dirname(path)), path];
}

async function brief(work: Work, told: Told, cues: Cues): Promise<Briefing> {
  const found = await readLocalInstructions(await policyOf(work, 'auto'), told.instructions, cues);
  return {
    notes: deliver(work, found),
    told: { folders: [...told.folders, ...found.folders], instructions: found.given },
  };
}

function deliver(work: Work, instructions: Instructions): string[] {
  for (const warning of instructions.warnings) work.log.note(warning, 'warning');
  return describeInstructions(instructions).map((text) => maskSecrets(text, work.secrets()));
}
