import { posix } from 'node:path';
import type { Edit } from '../../workspace/tree-files.ts';

const SCRIPT = /\.[cm]?[jt]sx?$/;
const RELATIVE_IMPORT = /(?<=(?:\b(?:import|from) |\b(?:import|require)\()['"])\.\.?\/[^'"\n]*/g;

/**
 * Spells each import of a script that has only moved the same on both sides, so that following it is no change.
 * A script that imports others by relative paths could find different ones from another folder, so that has not only moved.
 */
export function followMoves(edits: Edit[]): Edit[] {
  const scripts = edits.filter(({ path }) => SCRIPT.test(path));
  const added = new Map(
    scripts.filter(({ before }) => before === undefined).map(({ path, after }) => [after, path]),
  );
  const moves = scripts.flatMap(({ path: from, before, after }) => {
    const to = after === undefined && before ? added.get(before) : undefined;
    const isSame =
      to !== undefined && (posix.dirname(to) === posix.dirname(from) || !before?.match(RELATIVE_IMPORT));
    return isSame ? [[moduleOf(from), moduleOf(to)] as const] : [];
  });
  if (moves.length === 0) return edits;
  const [earlier, later] = [new Map(moves), new Map(moves.map(([, to]) => [to, to]))];
  const respell = (path: string, text: string | undefined, names: Map<string, string>): string | undefined =>
    text?.replace(RELATIVE_IMPORT, (given) => {
      const moved = names.get(moduleOf(posix.join(posix.dirname(path), given)));
      return moved === undefined ? given : `/${moved}`;
    });
  return edits.map(({ path, before, after }) =>
    SCRIPT.test(path)
      ? { path, before: respell(path, before, earlier), after: respell(path, after, later) }
      : { path, before, after },
  );
}

function moduleOf(path: string): string {
  return path.replace(SCRIPT, '');
}
