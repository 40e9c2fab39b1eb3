// To TypeScript, `exports.f = f` joins two symbols that only share a name, so a search or a rename stops there, or even
// changes one side alone. Belay finds such joints in the syntax, and follows the references through them.
import type { SgNode } from '@ast-grep/napi';
import { groupBy } from '../../system/group-by.ts';
import { sha256 } from '../../system/hash.ts';
import { grammarOf, MAX_PARSED_BYTES, parse } from '../files/ast-languages.ts';
import { spanOf } from '../files/ast-rewrite.ts';
import type { FileContext } from '../tool.ts';
import { changedMeanwhile, loadText } from './changes.ts';
import type { Joint, Refactoring, Reference } from './protocol.ts';

const OWN_MODULE = /^require\(\s*['"]\.[^)]*\)$/;
const NAMES = [
  'identifier',
  'property_identifier',
  'shorthand_property_identifier',
  'shorthand_property_identifier_pattern',
];

/** Where `name` is exported from, or imported into, these files. */
export async function findJoints(name: string, paths: string[], context: FileContext): Promise<Joint[]> {
  const joints: Joint[] = [];
  for (const path of paths.filter((path) => grammarOf(path) === 'JavaScript')) {
    const text = await loadText(path, context);
    if (text.length > MAX_PARSED_BYTES || !/\b(require|exports)\b/.test(text)) continue;
    const tree = await parse('JavaScript', text);
    const modules = ownModulesIn(tree);
    for (const node of nodesNamed(name, tree)) {
      const joined = jointAt(node, modules).filter((one) => one.text() === name);
      if (joined.length > 0) joints.push({ path, offsets: joined.map((one) => spanOf(one).start) });
    }
  }
  return joints;
}

export function passesJoint(references: Reference[], joints: Joint[]): boolean {
  const joined = new Set(joints.flatMap(({ path, offsets }) => offsets.map((offset) => `${offset} ${path}`)));
  return references.some(({ path, offsets }) => offsets.some((offset) => joined.has(`${offset} ${path}`)));
}

export async function renameReferences(
  references: Reference[],
  name: string,
  to: string,
  context: FileContext,
): Promise<Refactoring> {
  const files: Refactoring['files'] = [];
  for (const [path, found] of groupBy(references, ({ path }) => path)) {
    const text = await loadText(path, context);
    const tree = await parse(grammarOf(path) === 'JavaScript' ? 'JavaScript' : 'Tsx', text);
    const offsets = new Set(found.flatMap(({ offsets }) => offsets));
    const spelled = spellShorthands(
      nodesNamed(name, tree).filter((node) => offsets.has(spanOf(node).start)),
      tree,
      to,
    );
    const edits = [...offsets].map((start) => ({
      start,
      end: start + name.length,
      text: spelled.get(start) ?? to,
    }));
    if (edits.some(({ start }) => !text.startsWith(name, start))) throw changedMeanwhile(path);
    if (edits.length > 0) files.push({ path, hash: sha256(text), edits });
  }
  return { files, moves: [] };
}

/** A shorthand that is no joint, such as `{ f }`, is a property and a variable, of which only one may be meant. */
function spellShorthands(renamed: SgNode[], tree: SgNode, to: string): Map<number, string> {
  const modules = ownModulesIn(tree);
  const isVariable = renamed.some((node) =>
    ['identifier', 'shorthand_property_identifier'].includes(String(node.kind())),
  );
  const exportsIt = renamed.some((node) => exportAt(node).length > 0);
  const spell = (node: SgNode): string => {
    const name = node.text();
    if (node.kind() === 'shorthand_property_identifier') return `${name}: ${to}`;
    if (!isVariable) return `${to}: ${name}`;
    return exportsIt ? `${name}: ${to}` : to;
  };
  const shorthands = renamed.filter(
    (node) => String(node.kind()).startsWith('shorthand') && jointAt(node, modules).length === 0,
  );
  return new Map(shorthands.map((node) => [spanOf(node).start, spell(node)]));
}

function nodesNamed(name: string, tree: SgNode): SgNode[] {
  return tree
    .findAll({ rule: { any: NAMES.map((kind) => ({ kind })) } })
    .filter((node) => node.text() === name);
}

/** If `node` is the name of an export or an import: that, and the name on the other side. */
function jointAt(node: SgNode, modules: Set<string>): SgNode[] {
  const isOwnModule = (value?: SgNode | null): boolean =>
    isRequire(value) || (value?.kind() === 'identifier' && modules.has(value.text()));
  const parent = node.parent();
  const outer = parent?.parent();
  if (parent?.kind() === 'object_pattern') return isOwnModule(outer?.field('value')) ? [node] : [];
  if (!isField(node, 'property') || !isOwnModule(parent?.field('object'))) return exportAt(node);
  return withName(node, outer?.kind() === 'variable_declarator' ? outer.field('name') : null);
}

function exportAt(node: SgNode): SgNode[] {
  const parent = node.parent();
  const outer = parent?.parent();
  const isExported = (object?: SgNode | null): boolean =>
    object?.parent()?.field('left')?.text() === 'module.exports';
  switch (parent?.kind()) {
    case 'object':
      return isExported(parent) ? [node] : [];
    case 'pair':
    case 'method_definition':
      return (isField(node, 'key') || isField(node, 'name')) && isExported(outer)
        ? withName(node, parent.field('value'))
        : [];
    case 'member_expression': {
      const isAssigned = isField(node, 'property') && isField(parent, 'left');
      return isAssigned && /^(module\.)?exports$/.test(parent.field('object')?.text() ?? '')
        ? withName(node, outer?.field('right'))
        : [];
    }
    default:
      return [];
  }
}

/** The variables that hold one of the repository's own modules. */
function ownModulesIn(tree: SgNode): Set<string> {
  const declarators = tree.findAll({ rule: { kind: 'variable_declarator' } });
  return new Set(
    declarators
      .filter((node) => isRequire(node.field('value')))
      .map((node) => node.field('name')?.text() ?? ''),
  );
}

function isRequire(node?: SgNode | null): boolean {
  return node?.kind() === 'call_expression' && OWN_MODULE.test(node.text());
}

function isField(node: SgNode, field: string): boolean {
  return node.parent()?.field(field)?.id() === node.id();
}

function withName(node: SgNode, value?: SgNode | null): SgNode[] {
  return value ? [node, value.field('name') ?? value] : [node];
}
