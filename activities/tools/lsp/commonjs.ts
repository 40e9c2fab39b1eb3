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
    for (const node of nodesNamed(name, tree)) {
      const joined = jointAt(node, tree).filter((one) => one.text() === name);
      if (joined.length > 0) joints.push({ path, offsets: joined.map((one) => spanOf(one).start) });
    }
  }
  return joints;
}

export function passesJoint(references: Reference[], joints: Joint[]): boolean {
  const joined = new Set(joints.flatMap(({ path, offsets }) => offsets.map((offset) => `${offset} ${path}`)));
  return references.some(({ path, offsets }) => offsets.some((offset) => joined.has(`${offset} ${path}`)));
}

/** Renames each reference. In a shorthand that is no joint, such as `{ f }`, the property keeps its name. */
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
    const shorthands = nodesNamed(name, tree)
      .filter((node) => String(node.kind()).startsWith('shorthand') && jointAt(node, tree).length === 0)
      .map((node) => spanOf(node).start);
    const edits = found
      .flatMap(({ offsets }) => offsets)
      .map((start) => ({
        start,
        end: start + name.length,
        text: shorthands.includes(start) ? `${name}: ${to}` : to,
      }));
    if (edits.some(({ start }) => !text.startsWith(name, start))) throw changedMeanwhile(path);
    if (edits.length > 0) files.push({ path, hash: sha256(text), edits });
  }
  return { files, moves: [] };
}

function nodesNamed(name: string, tree: SgNode): SgNode[] {
  return tree
    .findAll({ rule: { any: NAMES.map((kind) => ({ kind })) } })
    .filter((node) => node.text() === name);
}

/** If `node` is the name of an export or an import: that, and the name on the other side. */
function jointAt(node: SgNode, tree: SgNode): SgNode[] {
  const parent = node.parent();
  const outer = parent?.parent();
  const withValue = (value?: SgNode | null): SgNode[] =>
    value ? [node, value.field('name') ?? value] : [node];
  const isField = (name: string): boolean => parent?.field(name)?.id() === node.id();
  switch (parent?.kind()) {
    case 'object':
      return isExported(parent) ? [node] : [];
    case 'pair':
    case 'method_definition':
      return (isField('key') || isField('name')) && isExported(outer) ? withValue(parent.field('value')) : [];
    case 'object_pattern':
      return isOwnModule(outer?.field('value'), tree) ? [node] : [];
    case 'member_expression': {
      const object = parent.field('object');
      if (!isField('property')) return [];
      if (outer?.kind() === 'variable_declarator' && isOwnModule(object, tree))
        return withValue(outer.field('name'));
      const isAssigned = outer?.field('left')?.id() === parent.id();
      return isAssigned && /^(module\.)?exports$/.test(object?.text() ?? '')
        ? withValue(outer?.field('right'))
        : [];
    }
    default:
      return [];
  }
}

function isExported(object?: SgNode | null): boolean {
  return object?.parent()?.field('left')?.text() === 'module.exports';
}

/** A `require` of one of the repository's files, or a variable that holds one. */
function isOwnModule(value: SgNode | null | undefined, tree: SgNode): boolean {
  const isRequire = (node?: SgNode | null): boolean => OWN_MODULE.test(node?.text() ?? '');
  if (value?.kind() !== 'identifier') return isRequire(value);
  return nodesNamed(value.text(), tree).some(
    (node) => node.parent()?.kind() === 'variable_declarator' && isRequire(node.parent()?.field('value')),
  );
}
