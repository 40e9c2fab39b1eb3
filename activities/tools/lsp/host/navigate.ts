import * as lsp from 'vscode-languageserver-protocol/node';
import { oneLine } from '../../../../workflows/protocol/text.ts';
import type { OutlineEntry, Place, QuestionOf, Spot } from '../protocol.ts';
import { readText } from './documents.ts';
import { pathOf } from './paths.ts';
import type { Context } from './project.ts';

/** Of a line that is quoted. */
const LINE_CHARACTERS = 200;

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
  return quote(await findDefinitions(spot, context));
}

export async function references(question: QuestionOf<'references'>, context: Context): Promise<Place[]> {
  for (const path of question.related) context.documents.open(path);
  const params = { ...positionOf(question, context), context: { includeDeclaration: true } };
  return quote((await context.connection.request(lsp.ReferencesRequest.type, params, context.signal)) ?? []);
}

export async function outline(
  { path }: QuestionOf<'outline'>,
  { connection, documents, signal }: Context,
): Promise<OutlineEntry[]> {
  const textDocument = { uri: documents.open(path).uri };
  const symbols = await connection.request(lsp.DocumentSymbolRequest.type, { textDocument }, signal);
  return flatten(symbols ?? [], 0);
}

function flatten(symbols: (lsp.DocumentSymbol | lsp.SymbolInformation)[], depth: number): OutlineEntry[] {
  return symbols
    .map((symbol) =>
      'location' in symbol ? { ...symbol, range: symbol.location.range, children: [] } : symbol,
    )
    .sort((a, b) => a.range.start.line - b.range.start.line)
    .flatMap(({ name, kind, range, children = [] }) => [
      {
        name,
        kind: KINDS.get(kind) ?? 'symbol',
        depth,
        line: range.start.line + 1,
        lastLine: range.end.line + 1,
      },
      ...(HIDES_CHILDREN.includes(kind) ? [] : flatten(children, depth + 1)),
    ]);
}

/** Each line once, in order. */
function quote(locations: lsp.Location[]): Place[] {
  const files = new Map<string, Set<number>>();
  for (const { uri, range } of locations.filter(({ uri }) => uri.startsWith('file:')))
    files.set(pathOf(uri), (files.get(pathOf(uri)) ?? new Set<number>()).add(range.start.line));
  return [...files]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, found]) => {
      const lines = readText(path)?.split('\n') ?? [];
      return [...found]
        .sort((a, b) => a - b)
        .map((line) => ({ path, line: line + 1, text: oneLine(lines[line] ?? '', LINE_CHARACTERS) }));
    });
}
