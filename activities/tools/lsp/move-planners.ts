import { existsSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { sha256 } from '../../system/hash.ts';
import { ToolError, type FileContext } from '../tool.ts';
import { loadText } from './changes.ts';
import type { QuestionOf, Refactoring } from './protocol.ts';
import { bindsOtherwise, updateImports } from './python-imports.ts';

/** Undefined leaves the move to the server. */
export type MovePlanner = (
  move: QuestionOf<'move'>,
  context: FileContext,
) => Promise<Refactoring> | Refactoring | undefined;

export const planPythonMove: MovePlanner = async ({ from, to, related }, context) => {
  if (/(^|\/)__init__\.pyi?$/m.test(`${from}\n${to}`))
    throw new ToolError('An __init__.py stands for its folder. Move the folder, or use bash.');
  if (!/^\p{ID_Continue}+(\.pyi?)?$/u.test(basename(to)))
    throw new ToolError(`Python cannot import ${basename(to)}. Choose another name, or use git mv.`);
  const exists = (path: string): boolean => existsSync(join(context.root, path));
  const init = join(dirname(from), '__init__.py');
  const isShadowed =
    exists(init) && (await bindsOtherwise(await loadText(init, context), basename(from, extname(from))));
  const files: Refactoring['files'] = [];
  for (const path of related) {
    const text = await loadText(path, context);
    const edits = await updateImports(path, text, { from, to, exists, isShadowed });
    if (edits.length > 0) files.push({ path, hash: sha256(text), edits });
  }
  const stubs = from.endsWith('.py') && exists(`${from}i`) ? [{ from: `${from}i`, to: `${to}i` }] : [];
  return { files, moves: [{ from, to }, ...stubs] };
};

/** Go imports packages, never files. */
export const planGoMove: MovePlanner = ({ from, to }) => {
  if (extname(from) === '.go' && dirname(from) === dirname(to)) return { files: [], moves: [{ from, to }] };
  throw new ToolError(
    'gopls cannot move code to another package. To rename a package and its folder, rename the name in its package clause. Otherwise use git mv, then diagnostics.',
  );
};

/** For a move to another folder, rust-analyzer would answer that nothing needs to change. */
export const planRustMove: MovePlanner = ({ from, to }) => {
  if (dirname(from) === dirname(to) && extname(from) === '.rs') return undefined;
  throw new ToolError(
    'rust-analyzer moves a file only within its folder. To rename a module and its folder, rename the name after `mod`. Otherwise use git mv, then diagnostics.',
  );
};
