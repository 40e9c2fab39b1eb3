import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import { sha256 } from '../../system/hash.ts';
import type { FileContext } from '../tool.ts';
import { loadText } from './changes.ts';
import type { Edit, Refactoring } from './protocol.ts';

const RELATIVE_PATH =
  /(?<=(?:\b(?:import|from) |\b(?:import|require|require\.resolve|new URL)\()['"])\.\.?\/[^'"?\n]*/g;

/** TypeScript updates only the imports that it can resolve. This adds those of styles, images and the like, in the files that move. */
export async function addAssetEdits(
  refactoring: Refactoring,
  scripts: string[],
  context: FileContext,
): Promise<void> {
  const {
    files,
    moves: [move],
  } = refactoring;
  if (!move) return;
  for (const path of scripts) {
    const text = await loadText(path, context);
    const known = files.find((file) => file.path === path);
    const folder = dirname(join(move.to, relative(move.from, path)));
    const edits = [...text.matchAll(RELATIVE_PATH)].flatMap(({ 0: given, index: start }): Edit[] => {
      const target = join(dirname(path), given);
      const isEdited = known?.edits.some((edit) => edit.start <= start + given.length && edit.end >= start);
      if (isEdited || isInside(move.from, target) || join(folder, given) === target) return [];
      const fresh =
        relative(folder, target).replace(/^(?!\.\.(\/|$))/, './') + (given.endsWith('/') ? '/' : '');
      return existsSync(join(context.root, target))
        ? [{ start, end: start + given.length, text: fresh }]
        : [];
    });
    if (known) known.edits.push(...edits);
    else if (edits.length > 0) files.push({ path, hash: sha256(text), edits });
  }
}
