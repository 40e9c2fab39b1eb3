import { dirname } from 'node:path';
import type { Conversation } from '../../../workflows/protocol/activities.ts';
import type { Mode } from '../../../workflows/protocol/options.ts';
import { policyOf } from '../../jobs/policy.ts';
import { recall } from '../../knowledge/memory/recall.ts';
import { below } from '../../permissions/paths.ts';
import type { Spec } from '../../session/spec.ts';
import type { Work } from '../../session/work.ts';
import type { Briefed } from '../../store/transcript/chain.ts';
import { mountPoint } from '../../workspace/workspace.ts';
import { instructionsIn } from './instructions.ts';
import { catchUpOnSkills, introduceSkills, withLoaded } from './skills.ts';

// The system prompt is fixed, so whatever can change (mode, instructions, facts, skills) reaches the model in
// notes: all of it when a chain starts, and then each change.

interface Briefing {
  notes: string[];
  told?: Briefed;
}

type Standing = Pick<Conversation, 'mode' | 'base'>;

/** The opening notes of a session's first chain. */
export function briefFirstChain(work: Work, standing: Standing): Promise<Required<Briefing>> {
  const { task } = work.spec;
  return brief(work, standing, { about: [task], messages: [task] });
}

/**
 * The opening notes of a chain that replaces another. `words` are the user's earlier messages: they select facts,
 * but load no skill again.
 */
export function briefNextChain(
  work: Work,
  standing: Standing,
  words: string[],
  earlier?: Briefed,
): Promise<Required<Briefing>> {
  return brief(work, standing, { about: words.toReversed(), messages: [], earlier });
}

async function brief(
  work: Work,
  { mode, base }: Standing,
  { about, messages, earlier }: { about: string[]; messages: string[]; earlier?: Briefed },
): Promise<Required<Briefing>> {
  const { spec } = work;
  const [nested, facts, skills] = await Promise.all([
    nestedInstructions(work, [...(earlier?.folders ?? []), ...foldersDownTo(spec.workspace.repo.subfolder)]),
    recall(work, about),
    introduceSkills(work, { messages, files: [] }, earlier?.skills.loaded ?? []),
  ]);
  const session = [...describeSession(spec), describeBase(base), describeMode(spec, mode)].join('\n');
  return {
    notes: [session, ...nested.notes, ...facts.notes, ...skills.notes],
    told: {
      mode,
      base,
      workspace: spec.workspace.root,
      folders: nested.folders,
      facts: facts.told,
      skills: skills.told,
    },
  };
}

/** What has happened since the last reply. */
interface News extends Standing {
  /** The paths that its calls worked on, and the skills that they loaded. */
  paths: string[];
  skills: string[];
  messages: string[];
}

export async function briefChanges(work: Work, told: Briefed, news: News): Promise<Briefing> {
  const { spec } = work;
  const { mode, base, messages } = news;
  const workspace = spec.workspace.root;
  const { root } = await policyOf(work, 'auto');
  const files = news.paths.flatMap((path) => below(root, path) || []);
  const [nested, facts, skills] = await Promise.all([
    nestedInstructions(
      work,
      files.flatMap(foldersDownTo).filter((folder) => !told.folders.includes(folder)),
    ),
    recall(work, messages, told.facts),
    catchUpOnSkills(work, { messages, files }, withLoaded(told.skills, news.skills)),
  ]);
  const notes = [
    ...(workspace === told.workspace
      ? []
      : [`Your files have moved to ${workspace}. Ignored files and background jobs have not come along.`]),
    ...(base === (told.base ?? base) ? [] : [describeBase(base)]),
    ...(mode === told.mode ? [] : [describeMode(spec, mode)]),
    ...nested.notes,
    ...facts.notes,
    ...skills.notes,
  ];
  if (notes.length === 0 && news.skills.length === 0) return { notes };
  const folders = [...told.folders, ...nested.folders];
  return { notes, told: { mode, base, workspace, folders, facts: facts.told, skills: skills.told } };
}

function describeBase(base: string): string {
  return `The work builds on commit ${base.slice(0, 12)}.`;
}

export function describeMode({ role, sandbox }: Spec, mode: Mode): string {
  if (mode === 'plan') {
    return role
      ? 'You cannot change files.'
      : 'You are in plan mode, and cannot change files. Investigate, then call propose_plan. If you were only asked a question, answer it.';
  }
  if (mode === 'ask') return 'The user approves each edit, and each command that is not plainly read-only.';
  return sandbox === 'unavailable'
    ? 'You may edit files freely. The user approves each command, so run few and make them count.'
    : 'You may edit files and run commands freely. A rule of the user may still hold a call for approval.';
}

export function describeSession({ workspace, settings }: Spec): string[] {
  const { subfolder } = workspace.repo;
  const mountedAt = mountPoint(workspace);
  return [
    `The workspace is ${workspace.root}, on ${process.platform}. Today is ${new Date().toISOString().slice(0, 10)}.`,
    mountedAt &&
      `Sandboxed commands see it at ${mountedAt}, and the file tools take either path. Outside the sandbox only the first is the workspace.`,
    subfolder &&
      `The user started in ${subfolder}/, so paths in the task may be relative to that, and checks run there.`,
    settings.verify &&
      `When you finish, Belay runs \`${settings.verify}\`. The task is done only if that passes.`,
    settings.judge && `A reviewer will then hold your diff to this: ${settings.judge}`,
    settings.protect.length > 0 &&
      `These paths are protected${workspace.inPlace ? '' : ', and changes to them are undone'}: ${settings.protect.join(', ')}`,
    settings.verify && settings.knownFailures && 'Tests that failed before any work may go on failing.',
  ].filter((line): line is string => Boolean(line));
}

async function nestedInstructions(
  work: Work,
  candidates: string[],
): Promise<{ notes: string[]; folders: string[] }> {
  const found = await Promise.all(
    [...new Set(candidates)].map(async (folder) => ({ folder, note: await instructionsIn(work, folder) })),
  );
  const present = found.flatMap(({ folder, note }) => (note ? [{ folder, note }] : []));
  return { notes: present.map(({ note }) => note), folders: present.map(({ folder }) => folder) };
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. A dependency's instructions are not the user's. */
function foldersDownTo(path: string): string[] {
  if (path === '' || path === '.' || path.split('/').includes('node_modules')) return [];
  return [...foldersDownTo(dirname(path)), path];
}
