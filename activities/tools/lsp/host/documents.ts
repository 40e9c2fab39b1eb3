import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import * as lsp from 'vscode-languageserver-protocol/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { asTextFile } from '../../files/encoding.ts';
import type { Connection } from './connection.ts';
import { uriOf } from './paths.ts';

/** A server unloads a project none of whose files is open, so the latest stay open between questions. */
const KEPT_OPEN = 30;

/** A file's text as the file tools see it. Undefined for what is missing, closed or binary. */
function readText(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? asTextFile(readFileSync(path))?.text : undefined;
  } catch {
    return undefined;
  }
}

/** The files whose text the server has from the host, so that both count positions in the same text. */
export class Documents {
  /** The one that was used last comes last. */
  private readonly opened = new Map<string, TextDocument>();
  /** Each file is read once for a question, so that all of its answer is about one text. */
  private readonly texts = new Map<string, TextDocument>();
  private version = 0;

  constructor(private readonly connection: Connection) {}

  has(path: string): boolean {
    return this.opened.has(path);
  }

  serves(path: string): boolean {
    return extname(path).toLowerCase() in this.connection.server.languages;
  }

  read(path: string): TextDocument {
    const document = this.texts.get(path) ?? TextDocument.create(uriOf(path), '', 0, readText(path) ?? '');
    this.texts.set(path, document);
    return document;
  }

  /** Gives the server the file's text, or `text` in its place. */
  open(path: string, text = this.read(path).getText()): TextDocument {
    const known = this.opened.get(path);
    // TypeScript ends a line at these two characters, and the protocol does not.
    const plain = text.replace(/[\u2028\u2029]/g, ' ');
    const document = known?.getText() === plain ? known : this.send(path, plain, known !== undefined);
    this.opened.delete(path);
    this.opened.set(path, document);
    return document;
  }

  /** Closes the files that have gone or have not been used for long, and brings the others up to date. */
  refresh(): void {
    this.texts.clear();
    const paths = [...this.opened.keys()];
    for (const [index, path] of paths.entries()) {
      const text = paths.length - index > KEPT_OPEN ? undefined : readText(path);
      if (text === undefined) this.close(path);
      else this.open(path, text);
    }
  }

  private send(path: string, text: string, isOpen: boolean): TextDocument {
    const { connection } = this;
    const [uri, version] = [uriOf(path), ++this.version];
    const languageId = connection.server.languages[extname(path).toLowerCase()] ?? '';
    connection.published.delete(path);
    if (isOpen) {
      const change = { textDocument: { uri, version }, contentChanges: [{ text }] };
      connection.notify(lsp.DidChangeTextDocumentNotification.type, change);
    } else {
      const textDocument = { uri, version, languageId, text };
      connection.notify(lsp.DidOpenTextDocumentNotification.type, { textDocument });
    }
    return TextDocument.create(uri, languageId, version, text);
  }

  private close(path: string): void {
    this.opened.delete(path);
    this.connection.notify(lsp.DidCloseTextDocumentNotification.type, { textDocument: { uri: uriOf(path) } });
  }
}
