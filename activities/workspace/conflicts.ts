// A merge whose conflicts an agent is to resolve. Only some kinds of conflict leave markers, so each is explained.

import type { Conflicts } from '../../workflows/protocol/conflicts.ts';
import { clip, someOf } from '../../workflows/protocol/text.ts';
import { database, git, shown, type Database } from './git.ts';
import { mergeCommits, withChanges, type Unmerged } from './objects.ts';

const CONFLICTS_KEPT = 200;
const CONFLICTS_EXPLAINED = 50;
const DIFFS_SHOWN = 10;
const DIFF_CHARACTERS = 2000;

const SYMLINK_OR_SUBMODULE = /^1[26]0000$/;

/** Merges `theirs` into `ours`. What they have deleted stays deleted, whereas git would bring our version back. */
export async function mergeForAgent(
  repo: Database,
  ours: string,
  theirs: string,
): Promise<{ tree: string } & Conflicts> {
  const { tree, conflicts, unmerged } = await mergeCommits(database(repo), ours, theirs);
  if (unmerged.length === 0) return { tree, conflicts };
  return {
    tree: await withoutPaths(repo, tree, unmerged.filter(isDeletedByThem)),
    conflicts: conflicts.slice(0, CONFLICTS_KEPT),
    explanation: await explain(repo, unmerged),
  };
}

async function explain(repo: Database, unmerged: Unmerged[]): Promise<string> {
  // Markers can be searched for, so they are the first to go unexplained.
  const sorted = [...unmerged.filter((one) => !hasMarkers(one)), ...unmerged.filter(hasMarkers)];
  const withDiff = sorted.filter(isDeletedByThem).slice(0, DIFFS_SHOWN);
  const items = await Promise.all(
    sorted
      .slice(0, CONFLICTS_EXPLAINED)
      .map(
        async (one) => `- ${whatHappened(one)}${withDiff.includes(one) ? await ourChange(repo, one) : ''}`,
      ),
  );
  const rest = sorted.slice(CONFLICTS_EXPLAINED).map(({ rawPath }) => shown(rawPath));
  if (rest.length > 0) items.push(`- These conflict too: ${someOf(rest, CONFLICTS_KEPT)}`);
  // A conflict that involves several paths is told once.
  return [...new Set(items)].join('\n');
}

function whatHappened(conflict: Unmerged): string {
  const { base, ours, theirs, reports } = conflict;
  const path = shown(conflict.rawPath);
  const gone =
    'It is deleted now, and has no markers. Do not bring it back: if your change is still needed, make it where that code lives now.';

  const renamedApart = reports['rename/rename'];
  if (renamedApart) {
    const [from, mine, other] = renamedApart;
    return `${from}: you renamed it to ${mine}, and the other side to ${other}. Both are there now, with markers if their contents conflict too. Keep one.`;
  }
  const renamedFrom = reports['rename/delete']?.[1];
  if (renamedFrom) {
    return theirs
      ? `${renamedFrom}: you deleted it, and the other side renamed it to ${path}, which is there now. Delete that too, unless it is needed.`
      : `${renamedFrom}: you renamed it to ${path}, and the other side deleted it. ${gone}`;
  }
  const folder = reports['file/directory']?.[1];
  if (folder) {
    return isDeletedByThem(conflict)
      ? `${folder}: you changed this file, and the other side replaced it with a folder. ${gone}`
      : `${folder}: ${ours ? 'you have a file here, and the other side' : 'the other side has a file here, and you'} a folder. The file is now at ${path}. Move it to where it belongs, or delete it.`;
  }
  const kinds = reports['distinct modes'];
  if (kinds)
    return `${kinds[0]}: the two sides have different kinds of file here, such as a link and a plain file. Both are there now, as ${kinds.slice(-2).join(' and ')}. Keep one, under the first name.`;
  const oldPlace = reports['directory rename suggested']?.[1];
  if (oldPlace)
    return `${oldPlace}: one side put it in a folder that the other renamed, so it is now at ${path}. Check that it belongs there.`;

  if (isDeletedByThem(conflict)) return `${path}: you changed it, and the other side deleted it. ${gone}`;
  if (base && theirs && !ours)
    return `${path}: you deleted it, and the other side changed it. Their version is there now, with no markers. Carry their change over if it is needed, then delete the file again.`;
  if (!ours || !theirs) return `${path}: git could not merge it. Check that it is as both sides intend.`;
  const how = base ? 'changed' : 'added';
  return hasMarkers(conflict)
    ? `Resolve the conflict markers in ${path}, which both sides ${how}.`
    : `${path}: both sides ${how} it. It is ${reports.binary ? 'binary' : 'a link or a submodule'}, so it has no markers, and only your version is there. Make it again if it must hold the other side's change too.`;
}

function isDeletedByThem({ base, ours, theirs, reports }: Unmerged): boolean {
  const isDeletion = 'modify/delete' in reports || 'rename/delete' in reports;
  return isDeletion && Boolean(base && ours && !theirs);
}

function hasMarkers({ ours, theirs, reports }: Unmerged): boolean {
  return Boolean(ours && theirs && !reports.binary && !SYMLINK_OR_SUBMODULE.test(ours.mode));
}

/** The file is gone, so this is all that the agent has left of its change. */
async function ourChange(repo: Database, { base, ours }: Unmerged): Promise<string> {
  if (!base || !ours || [base, ours].some(({ mode }) => SYMLINK_OR_SUBMODULE.test(mode))) return '';
  const flags = ['--no-color', '--no-ext-diff', '--no-textconv', '--unified=2'];
  const diff = await git(database(repo), ['diff', ...flags, base.object, ours.object]);
  const hunks = /^@@.*/ms.exec(diff)?.[0];
  return hunks ? ` Your change was:\n${clip(hunks, DIFF_CHARACTERS).replace(/^/gm, '    ')}` : '';
}

async function withoutPaths(repo: Database, tree: string, paths: Unmerged[]): Promise<string> {
  if (paths.length === 0) return tree;
  return withChanges(
    repo,
    tree,
    paths.map(({ rawPath }) => ({ rawPath, mode: '0', object: '0'.repeat(tree.length) })),
  );
}
