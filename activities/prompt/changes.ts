import { dirname } from 'node:path';
import type { Mode } from '../../workflows/protocol/options.ts';
import { below } from '../permissions/paths.ts';
import { policyOf } from '../site/policy.ts';
import type { Spec } from '../spec.ts';
import type { Told } from '../transcript/chain.ts';
import type { Work } from '../work/work.ts';
import { instructionsIn } from './instructions.ts';

// What can change under a chain is told in notes: all of it when the chain starts, and then each change.

interface Briefing {
  notes: string[];
  told?: Told;
}

export async function introduce(work: Work, mode: Mode, folders: string[]): Promise<Required<Briefing>> {
  const { spec } = work;
  const nested = await nestedInstructions(work, [
    ...folders,
    ...foldersDownTo(spec.workspace.repo.subfolder),
  ]);
  return {
    notes: [[...describeSession(spec), describeMode(spec, mode)].join('\n'), ...nested.notes],
    told: { mode, workspace: spec.workspace.root, folders: nested.folders },
  };
}

/** `paths` are those that the last step's calls worked on. */
export async function catchUp(
  work: Work,
  told: Told,
  now: { mode: Mode; paths: string[] },
): Promise<Briefing> {
  const { spec } = work;
  const { mode, paths } = now;
  const workspace = spec.workspace.root;
  const { root } = await policyOf(work, 'auto');
  const visited = paths.flatMap((path) => foldersDownTo(below(root, path) ?? ''));
  const nested = await nestedInstructions(
    work,
    visited.filter((folder) => !told.folders.includes(folder)),
  );
  const notes = [
    ...(workspace === told.workspace
      ? []
      : [`Your files have moved to ${workspace}. Ignored files and background jobs have not come along.`]),
    ...(mode === told.mode ? [] : [describeMode(spec, mode)]),
    ...nested.notes,
  ];
  return notes.length > 0
    ? { notes, told: { mode, workspace, folders: [...told.folders, ...nested.folders] } }
    : { notes };
}

export function describeMode({ kind, sandbox }: Spec, mode: Mode): string {
  if (mode === 'plan') {
    return kind === 'subagent'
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
  return [
    `The workspace is ${workspace.root}, on ${process.platform}. Today is ${new Date().toISOString().slice(0, 10)}.`,
    subfolder &&
      `The user started in ${subfolder}/, so paths in the task may be relative to that, and checks run there.`,
    settings.verify &&
      `When you finish, Belay runs \`${settings.verify}\`. The task is done only if that passes.`,
    settings.judge && `A reviewer will then hold your diff to this: ${settings.judge}`,
    settings.protect.length > 0 &&
      `These paths are protected, and changes to them are undone: ${settings.protect.join(', ')}`,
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
