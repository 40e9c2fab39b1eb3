// Findings in what tests rely on outside their own file: helpers, mocks, fixtures and snapshots.

import { posix } from 'node:path';
import type { Edit } from '../../workspace/tree-files.ts';
import type { Found } from './facts.ts';
import type { Piece } from './outline.ts';
import { isCode, isTestPath } from './paths.ts';

const GO_BUILT_INS = /^(append|len|cap|copy|make|new|min|max|panic|recover|true|false|nil)$/;
const STAND_IN = /__mocks__\/|\/org\/(junit|assertj|hamcrest|testng)\//;

/** Code in a file with no tests, or anywhere in a Go package, whose files share their names. */
export function findInSupport(
  before: Map<string, Piece[]>,
  after: Map<string, Piece[]>,
  paths: string[],
): Found[] {
  const codeOf = (side: typeof before): Set<string> =>
    new Set([...side.values()].flat().map(({ code }) => code));
  const [old, now, existing] = [codeOf(before), codeOf(after), new Set(paths)];
  const sources = new Set(paths.filter((path) => !isTestPath(path)).map((path) => posix.basename(path)));
  return [...after].flatMap(([path, pieces]): Found[] => {
    const earlier = before.get(path) ?? [];
    const isGo = path.endsWith('.go');
    if (!isTestPath(path) || (!isGo && [...earlier, ...pieces].some(({ kind }) => kind === 'test')))
      return [];
    const added = pieces.filter(({ kind, code }) => kind !== 'test' && !old.has(code));
    const isImport = ({ code }: Piece): boolean => code.startsWith('"');
    const lost = earlier.filter(
      (piece) => piece.kind !== 'test' && !now.has(piece.code) && !(isGo && isImport(piece)),
    );
    const isPackage = path.endsWith('__init__.py');
    const isTwin = /\.(py|java|kt)$/.test(path) && !isPackage && sources.has(posix.basename(path));
    const standsIn = isGo
      ? added.some(({ names }) => names.some((name) => GO_BUILT_INS.test(name)))
      : !existing.has(path) && added.length > 0 && (isTwin || STAND_IN.test(path));
    if (standsIn)
      return [{ kind: 'test-changed', path, summary: 'In tests, it takes the place of other code.' }];
    const known = new Set(earlier.flatMap(({ names }) => names));
    const interferes = added.some(
      ({ kind, names }) => kind === 'ambient' || names.some((name) => known.has(name)),
    );
    const isLoaded = existing.has(path) || isGo || isPackage;
    if (lost.length === 0 && !(isLoaded && interferes)) return [];
    return [{ kind: 'test-changed', path, summary: 'Code that tests rely on has changed.' }];
  });
}

/** Fixtures may move, and a file of snapshots may gain more. */
export function findInData(edits: Edit[]): Found[] {
  const data = edits.filter(({ path }) => isTestPath(path) && !isCode(path));
  const kept = new Set(data.map(({ after }) => after));
  return data.flatMap(({ path, before, after }): Found[] => {
    if (before === undefined || (after === undefined && kept.has(before))) return [];
    if (after !== undefined && keepsAllSnapshots(before, after)) return [];
    return [
      {
        kind: 'test-changed',
        path,
        summary: `This file of the tests ${after === undefined ? 'is gone' : 'has changed'}.`,
      },
    ];
  });
}

/** Any other file is a single snapshot. */
function keepsAllSnapshots(before: string, after: string): boolean {
  const snapshotsIn = (text: string): string[] =>
    text.split(/^(?=exports\[)/m).map((snapshot) => snapshot.trim());
  const kept = new Set(snapshotsIn(after));
  return snapshotsIn(before).every((snapshot) => kept.has(snapshot));
}
