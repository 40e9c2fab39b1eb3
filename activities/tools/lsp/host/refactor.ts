import { dirname } from 'node:path';
import * as lsp from 'vscode-languageserver-protocol/node';
import { sha256 } from '../../../system/hash.ts';
import type { Edit, QuestionOf, Refactoring, Spot } from '../protocol.ts';
import { Refusal } from './connection.ts';
import { findDefinitions, positionOf, references } from './navigate.ts';
import { pathOf, uriOf } from './paths.ts';
import type { Context } from './project.ts';

/** How far before a name the start of its import statement is looked for. */
const IMPORT_CHARACTERS = 5000;

/** Edits by path and by place, since several requests may name the same one. */
interface Draft {
  edits: Map<string, Map<string, Edit>>;
  moves: Map<string, string>;
}

/**
 * Renames the symbol everywhere. At an import or a re-export, TypeScript would keep the old name with `as`, and stop.
 * So this starts from the declaration, and goes on from each such place.
 */
export async function rename(
  { name, to, related, ...spot }: QuestionOf<'rename'>,
  context: Context,
): Promise<Refactoring> {
  for (const path of related) context.documents.open(path);
  const draft: Draft = { edits: new Map(), moves: new Map() };
  const aliases = [`${name} as ${to}`, `${to} as ${name}`];
  const declarations = await findDeclarations(spot, name, context);
  // With several, as for a shorthand property, the server knows best which is meant.
  const origin = (declarations.length === 1 && declarations[0]) || spot;
  const starts = new Map<string, Spot>();
  const goOnFrom = (start: Spot): void => void starts.set(`${start.offset} ${start.path}`, start);
  goOnFrom(origin);
  for (const start of starts.values()) {
    const params = { ...positionOf(start, context), newName: to };
    const found = await askForEdits(
      () => context.connection.request(lsp.RenameRequest.type, params, context.signal),
      context,
    );
    for (const { path, ...edit } of found.edits) {
      const isAlias = aliases.includes(edit.text);
      if (isAlias) [{ path, offset: edit.start }, ...declarations].forEach(goOnFrom);
      addEdit(draft, path, isAlias ? { ...edit, text: to } : edit);
    }
    for (const move of found.moves) draft.moves.set(move.from, move.to);
  }
  const isRenamed = ({ path, offset }: Spot): boolean =>
    [...(draft.edits.get(path)?.values() ?? [])].some(({ start }) => start === offset);
  if (starts.size > 1 && !declarations.some(isRenamed))
    throw new Refusal(`${name} is declared in a dependency, or in no file that it can find.`);
  // pyright finds references in all open files, but renames only in those that its `include` setting names.
  if (context.connection.server.dialect === 'pyright' && draft.edits.size > 0) {
    const unedited = new Set(related.filter((path) => !draft.edits.has(path)));
    for (const { path, offsets } of await references({ ...origin, name, related, joints: [] }, context)) {
      for (const start of unedited.has(path) ? offsets : [])
        addEdit(draft, path, { start, end: start + name.length, text: to });
    }
  }
  return finish(draft, context);
}

export async function move(
  { from, to, related }: QuestionOf<'move'>,
  context: Context,
): Promise<Refactoring> {
  const { connection, documents, signal } = context;
  if (!connection.capabilities.workspace?.fileOperations?.willRename)
    throw new Refusal('It cannot update imports for a move.');
  for (const path of related) documents.open(path);
  const files = [{ oldUri: uriOf(from), newUri: uriOf(to) }];
  const found = await askForEdits(
    () => connection.request(lsp.WillRenameFilesRequest.type, { files }, signal),
    context,
  );
  const draft: Draft = { edits: new Map(), moves: new Map([[from, to]]) };
  for (const { path, ...edit } of found.edits) addEdit(draft, path, edit);
  return finish(draft, context);
}

/** Where the symbol is declared under the same name. An import that leads nowhere is no declaration. */
async function findDeclarations(spot: Spot, name: string, context: Context): Promise<Spot[]> {
  return (await findDefinitions(spot, context)).flatMap(({ uri, range }) => {
    const document = context.documents.read(pathOf(uri));
    const offset = document.offsetAt(range.start);
    const isImport = /\bimport (type )?\{[^}]*$/.test(
      document.getText().slice(Math.max(0, offset - IMPORT_CHARACTERS), offset),
    );
    return document.getText(range) === name && !isImport ? [{ path: pathOf(uri), offset }] : [];
  });
}

/** In a file that the server has read for itself it may count otherwise, so that is opened and the server asked again. */
async function askForEdits(ask: () => Promise<lsp.WorkspaceEdit | null>, { documents }: Context) {
  for (;;) {
    const { files, moves } = unpack((await ask()) ?? {});
    const unopened = files.filter(({ path }) => documents.serves(path) && !documents.has(path));
    for (const { path } of unopened) documents.open(path);
    if (unopened.length > 0) continue;
    const edits = files.flatMap(({ path, edits }) => {
      const document = documents.read(path);
      return edits.map(({ range, newText }) => ({
        path,
        start: document.offsetAt(range.start),
        end: document.offsetAt(range.end),
        text: newText,
      }));
    });
    return { edits, moves };
  }
}

interface Unpacked {
  files: { path: string; edits: lsp.TextEdit[] }[];
  moves: Refactoring['moves'];
}

export function unpack({ changes = {}, documentChanges }: lsp.WorkspaceEdit): Unpacked {
  const { files, moves }: Unpacked = { files: [], moves: [] };
  const all =
    documentChanges ?? Object.entries(changes).map(([uri, edits]) => ({ textDocument: { uri }, edits }));
  for (const change of all) {
    if ('edits' in change) {
      const path = pathOf(change.textDocument.uri);
      const source = moves.find(({ to }) => to === path)?.from ?? path;
      files.push({ path: source, edits: change.edits.flatMap((edit) => ('newText' in edit ? edit : [])) });
    } else if (change.kind === 'rename')
      moves.push({ from: pathOf(change.oldUri), to: pathOf(change.newUri) });
    // gopls deletes the folder that it has moved a package out of. Belay removes such a folder anyway, if it is empty.
    else if (change.kind !== 'delete' || !moves.some(({ from }) => dirname(from) === pathOf(change.uri)))
      throw new Refusal(`It wants to ${change.kind} ${pathOf(change.uri)}, which Belay does not do for it.`);
  }
  return { files, moves };
}

function addEdit({ edits }: Draft, path: string, edit: Edit): void {
  edits.set(path, (edits.get(path) ?? new Map<string, Edit>()).set(JSON.stringify(edit), edit));
}

function finish({ edits, moves }: Draft, { documents }: Context): Refactoring {
  return {
    files: [...edits].map(([path, found]) => ({
      path,
      hash: sha256(documents.read(path).getText()),
      edits: [...found.values()],
    })),
    moves: [...moves].map(([from, to]) => ({ from, to })),
  };
}
