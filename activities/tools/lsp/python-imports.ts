// pyright cannot update imports when a module moves, so Belay does that from the syntax. A module is named here by its
// path without an extension, and a package by its folder.
import type { SgNode } from '@ast-grep/napi';
import { dirname, join, relative } from 'node:path';
import { parse } from '../files/ast-languages.ts';
import { spanOf } from '../files/ast-rewrite.ts';
import type { Edit } from './protocol.ts';

/** Folders that are on Python's path whoever imports. */
const COMMON_ROOTS = ['.', 'src'];

export interface ModuleMove {
  /** Files or folders, from the top of the workspace. */
  from: string;
  to: string;
  exists(path: string): boolean;
  /** Its package gives the module's name to something else, so `package.name` is not the module. */
  isShadowed: boolean;
}

/** A module that an import names. `root` is where an absolute name starts. */
interface Named {
  module: string;
  root?: string;
}

/** The edits that keep the imports of one file right. A name that the file binds stays bound, with `as` if need be. */
export async function updateImports(path: string, text: string, move: ModuleMove): Promise<Edit[]> {
  const tree = await parse('Python', text);
  const importer = new Importer(path, move);
  const edits = [
    ...tree
      .findAll({ rule: { kind: 'import_statement' } })
      .flatMap((node) => updateImport(node, tree, importer)),
    ...updateUses(tree, importer),
    ...tree
      .findAll({ rule: { kind: 'import_from_statement' } })
      .flatMap((node) => updateFrom(node, text, importer)),
  ].sort((a, b) => a.start - b.start || b.end - a.end);
  // `a.b` and `a.b.c` may both be imported, and a use of the second holds the first.
  let done = 0;
  return edits.filter(({ start, end }) => start >= done && (done = end) > 0);
}

/** Whether a package's `__init__.py` binds `name` to anything but its module of that name. */
export async function bindsOtherwise(init: string, name: string): Promise<boolean> {
  return (await parse('Python', init)).children().some((node) => {
    if (node.kind() !== 'import_from_statement') return node.field('name')?.text() === name;
    const isOwnPackage = node.field('module_name')?.text() === '.';
    return !isOwnPackage && importedNames(node).some((one) => (one.alias ?? one.name.text()) === name);
  });
}

function updateImport(statement: SgNode, tree: SgNode, importer: Importer): Edit[] {
  return importedNames(statement).flatMap(({ name, alias }) => {
    const old = name.text();
    const named = importer.resolve(old);
    const fresh = named && importer.spell(named);
    if (!fresh || fresh === old) return [];
    if (alias) return replace(name, fresh);
    if (!old.includes('.')) return replace(name, `${fresh} as ${old}`);
    const uses = tree.findAll({ rule: { kind: 'attribute' } }).filter((node) => node.text() === old);
    // `import a.b` binds `a` too, which the file may use for more.
    const [head, freshHead] = [old, fresh].map(headOf);
    const isStillUsed =
      tree.findAll({ rule: { kind: 'identifier' } }).filter((node) => node.text() === head).length >
      uses.length + 1;
    return [
      replace(name, head !== freshHead && isStillUsed ? `${head}, ${fresh}` : fresh),
      ...uses.map((node) => replace(node, fresh)),
    ];
  });
}

/** After a plain `import app`, code can say `app.old` if anything else has imported that. */
function updateUses(tree: SgNode, importer: Importer): Edit[] {
  const imported = tree.findAll({ rule: { kind: 'import_statement' } }).flatMap(importedNames);
  const bound = new Map(
    imported.map(({ name, alias }) => [
      alias ?? headOf(name.text()),
      alias ? name.text() : headOf(name.text()),
    ]),
  );
  return tree.findAll({ rule: { kind: 'attribute' } }).flatMap((node) => {
    const head = headOf(node.text());
    const module = bound.get(head);
    const named = module && importer.resolve(module + node.text().slice(head.length));
    const fresh = named && importer.isWhatMoves(named) ? importer.spell(named) : '';
    return module && fresh.startsWith(`${module}.`) ? replace(node, head + fresh.slice(module.length)) : [];
  });
}

function updateFrom(statement: SgNode, text: string, importer: Importer): Edit[] {
  const source = statement.field('module_name') as SgNode;
  const names = importedNames(statement);
  const named = importer.resolve(source.text());
  const fresh = named && importer.spell(named);
  const edits = fresh && fresh !== source.text() ? [replace(source, fresh)] : [];

  for (const { node, name, alias } of names) {
    const inner = importer.resolve(`${source.text().replace(/[^.]$/, '$&.')}${name.text()}`);
    if (!inner || !importer.isWhatMoves(inner)) continue;
    const [, parent = '', last = ''] = /^(\.*(?:.*(?=\.))?)\.?([^.]+)$/.exec(importer.spell(inner)) ?? [];
    const bound = alias ?? name.text();
    const clause = last === bound ? last : `${last} as ${bound}`;
    if (parent === (fresh ?? source.text())) return [...edits, replace(node, clause)];
    const own = parent ? `from ${parent} import ${clause}` : `import ${clause}`;
    if (names.length === 1) return [replace(statement, own)];
    const { start } = spanOf(statement);
    const before = text.slice(text.lastIndexOf('\n', start) + 1, start);
    const others = names.filter((other) => other.node !== node).map((other) => other.node.text());
    const rest = `from ${fresh ?? source.text()} import ${others.join(', ')}`;
    return [replace(statement, `${rest}${before.trim() ? '; ' : `\n${before}`}${own}`)];
  }
  return edits;
}

/** Reads and writes the names of modules as one file sees them. */
class Importer {
  private readonly from: string;
  private readonly to: string;

  constructor(
    private readonly path: string,
    private readonly move: ModuleMove,
  ) {
    [this.from, this.to] = [moduleOf(move.from), moduleOf(move.to)];
  }

  /** Undefined for an absolute name that the move does not touch. */
  resolve(name: string): Named | undefined {
    const dots = name.search(/[^.]|$/);
    const rest = name.slice(dots).replaceAll('.', '/');
    if (dots > 0) return { module: join(this.path, '../'.repeat(dots), rest).replace(/\/$/, '') };
    const top = this.topOf(this.from);
    // A lone `tools/json.py` is what `import json` means only for the files beside it.
    const isLone = dirname(this.from) === top && !this.isPackage(this.from);
    const isReachable = !isLone || COMMON_ROOTS.includes(top) || isWithin(top, this.path);
    const root = foldersUpFrom(top)
      .slice(isReachable ? 0 : 1)
      .find((folder) => isWithin(this.from, join(folder, rest)));
    return root === undefined || this.hasOwn(headOf(name), root)
      ? undefined
      : { module: join(root, rest), root };
  }

  isWhatMoves({ module }: Named): boolean {
    return module === this.from && !this.move.isShadowed;
  }

  /** The module's name after the move: relative if it was, and if it is still in the same package. */
  spell({ module, root }: Named): string {
    const target = this.moved(module);
    const folder = dirname(this.moved(moduleOf(this.path)));
    const top = this.topOf(target);
    const dotted = (from: string): string => relative(from, target).replaceAll('/', '.');
    if (root !== undefined) return dotted(isWithin(root, target) ? root : top);
    const ups = foldersUpFrom(folder);
    const level = ups.findIndex((up) => isWithin(up, target));
    const shared = ups[level] ?? '.';
    const isUntouched = target === module && folder === dirname(this.path);
    const sharesPackage = this.topOf(join(shared, '_')) !== shared;
    return isUntouched || sharesPackage ? '.'.repeat(level + 1) + dotted(shared) : dotted(top);
  }

  private isPackage(folder: string): boolean {
    return this.move.exists(join(folder, '__init__.py'));
  }

  /** Whether a folder nearer to this file than `root` has a module `head` of its own, as another project would. */
  private hasOwn(head: string, root: string): boolean {
    return foldersUpFrom(dirname(this.path))
      .filter((folder) => !isWithin(folder, root) && !this.isPackage(folder))
      .some((folder) => this.isPackage(join(folder, head)) || this.move.exists(join(folder, `${head}.py`)));
  }

  private moved(module: string): string {
    return isWithin(this.from, module) ? join(this.to, relative(this.from, module)) : module;
  }

  /** The folder above the outermost package that holds `module`. */
  private topOf(module: string): string {
    const isPackage = (folder: string): boolean =>
      this.isPackage(isWithin(this.to, folder) ? join(this.from, relative(this.to, folder)) : folder);
    const outermost = foldersUpFrom(dirname(module)).findLast(
      (folder) => folder !== '.' && isPackage(folder),
    );
    return dirname(outermost ?? module);
  }
}

function importedNames(statement: SgNode): { node: SgNode; name: SgNode; alias?: string }[] {
  return statement
    .fieldChildren('name')
    .map((node) => ({ node, name: node.field('name') ?? node, alias: node.field('alias')?.text() }));
}

function headOf(name: string): string {
  return name.replace(/\..*/s, '');
}

function moduleOf(path: string): string {
  return path.replace(/\.pyi?$/, '');
}

function foldersUpFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

function isWithin(folder: string, path: string): boolean {
  return folder === '.' || `${path}/`.startsWith(`${folder}/`);
}

function replace(node: SgNode, text: string): Edit {
  return { ...spanOf(node), text };
}
