import * as lsp from 'vscode-languageserver-protocol/node';
import { oneLine } from '../../../../workflows/protocol/text.ts';
import { groupBy } from '../../../system/group-by.ts';
import type { OutlineEntry, Place, QuestionOf, Reference, Spot } from '../protocol.ts';
import { pathOf } from './paths.ts';
import type { Context } from './project.ts';

/** Of a line that is quoted. */
const LINE_CHARACTERS = 200;

const NAMELESS = /^<\w+>$|\) callback$/;
const IMPORT = /^import\b|= require\(/;

const KINDS = new Map<number, string>(
  Object.entries(lsp.SymbolKind).map(([name, kind]) => [kind, name.toLowerCase()]),
);

/** Such as local variables and callbacks, which would crowd out the rest. */
const HIDES_CHILDREN: lsp.SymbolKind[] = [
  lsp.SymbolKind.Function,
  lsp.SymbolKind.Method,
  lsp.SymbolKind.Constructor,
];

export function positionOf({ path, offset }: Spot, { documents }: Context): lsp.TextDocumentPositionParams {
  const document = documents.open(path);
  return { textDocument: { uri: document.uri }, position: document.positionAt(offset) };
}

export async function findDefinitions(spot: Spot, context: Context): Promise<lsp.Location[]> {
  const found = await context.connection.request(
    lsp.DefinitionRequest.type,
    positionOf(spot, context),
    context.signal,
  );
  return [found ?? []]
    .flat()
    .map((one) => ('uri' in one ? one : { uri: one.targetUri, range: one.targetSelectionRange }))
    .filter(({ uri }) => uri.startsWith('file:'));
}

export async function definition(spot: Spot, context: Context): Promise<Place[]> {
  return quote(await findDefinitions(spot, context), context);
}

/** Adds the references of each joint that has one in common. The server may see a joint from only one of its sides. */
export async function references(
  { name, related, joints, ...spot }: QuestionOf<'references'>,
  context: Context,
): Promise<Reference[]> {
  for (const path of related) context.documents.open(path);
  const found = await findReferences([spot], name, context);
  const apart = new Set<typeof found>();
  for (const { path, offsets } of joints) {
    const sides = offsets.map((offset) => ({ path, offset }));
    apart.add(await findReferences(sides, name, context, true));
  }
  for (let size = 0; size < found.size;) {
    size = found.size;
    for (const group of apart) {
      if (![...group.keys()].some((key) => found.has(key))) continue;
      for (const [key, location] of group) found.set(key, location);
      apart.delete(group);
    }
  }
  return quote([...found.values()], context, name);
}

/** At a joint, the definition may be all that the server knows of the other side. */
async function findReferences(
  spots: Spot[],
  name: string,
  context: Context,
  isJoint = false,
): Promise<Map<string, lsp.Location>> {
  const found = new Map<string, lsp.Location>();
  for (const spot of spots) {
    const params = { ...positionOf(spot, context), context: { includeDeclaration: true } };
    const locations = [
      ...((await context.connection.request(lsp.ReferencesRequest.type, params, context.signal)) ?? []),
      ...(isJoint ? await findDefinitions(spot, context) : []),
    ];
    // Through an export, the server may leave out the very place that it was asked about.
    const { line, character } = params.position;
    const own = {
      uri: params.textDocument.uri,
      range: lsp.Range.create(line, character, line, character + name.length),
    };
    for (const { uri, range } of locations.length > 0 ? [own, ...locations] : [])
      if (uri.startsWith('file:'))
        found.set(`${pathOf(uri)} ${range.start.line} ${range.start.character}`, { uri, range });
  }
  return found;
}

export async function outline(
  { path }: QuestionOf<'outline'>,
  { connection, documents, signal }: Context,
): Promise<OutlineEntry[]> {
  const textDocument = { uri: documents.open(path).uri };
  const symbols = await connection.request(lsp.DocumentSymbolRequest.type, { textDocument }, signal);
  const document = documents.read(path);
  const isImport = ({ line }: OutlineEntry): boolean =>
    IMPORT.test(document.getText(lsp.Range.create(line - 1, 0, line, 0)));
  return flatten(symbols ?? [], 0).filter((entry) => !NAMELESS.test(entry.name) && !isImport(entry));
}

function flatten(symbols: (lsp.DocumentSymbol | lsp.SymbolInformation)[], depth: number): OutlineEntry[] {
  return symbols
    .map((symbol) =>
      'location' in symbol
        ? { ...symbol, range: symbol.location.range, selectionRange: symbol.location.range, children: [] }
        : symbol,
    )
    .sort((a, b) => a.range.start.line - b.range.start.line)
    .flatMap(({ name, kind, range, selectionRange, children = [] }) => [
      {
        name,
        kind: KINDS.get(kind) ?? 'symbol',
        depth,
        line: selectionRange.start.line + 1,
        lastLine: range.end.line + 1,
      },
      ...(HIDES_CHILDREN.includes(kind) ? [] : flatten(children, depth + 1)),
    ]);
}

/** Each line once, in order. */
function quote(locations: lsp.Location[], { documents }: Context, name?: string): Reference[] {
  return [...groupBy(locations, ({ uri }) => pathOf(uri))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, inFile]) => {
      const document = documents.read(path);
      return [...groupBy(inFile, ({ range }) => range.start.line)]
        .sort(([a], [b]) => a - b)
        .map(([line, onLine]) => ({
          path,
          line: line + 1,
          text: oneLine(document.getText(lsp.Range.create(line, 0, line + 1, 0)), LINE_CHARACTERS),
          offsets: onLine
            .filter(({ range }) => document.getText(range) === name)
            .map(({ range }) => document.offsetAt(range.start)),
        }));
    });
}
