import { setTimeout as sleep } from 'node:timers/promises';
import * as lsp from 'vscode-languageserver-protocol/node';
import { oneLine } from '../../../../workflows/protocol/text.ts';
import type { AnswerOf, Place, QuestionOf } from '../protocol.ts';
import { uriOf } from './paths.ts';
import type { Context } from './project.ts';
import { tsserverErrors } from './tsserver.ts';

const MESSAGE_CHARACTERS = 400;
/** A server that cannot be asked sends its diagnostics in rounds, with no sign of the last. */
const SETTLE_MS = 500;

export async function diagnostics(
  { paths, before }: QuestionOf<'diagnostics'>,
  context: Context,
): Promise<AnswerOf<'diagnostics'>> {
  const { documents, signal } = context;
  for (const path of paths) documents.open(path);
  const found: Place[][] = [];
  try {
    for (const path of paths) found.push(await errorsIn(path, context));
  } catch (error) {
    if (!signal.aborted || found.length === 0) throw error;
  }
  const errors = found.flat();
  if (!before || errors.length === 0) return { errors, checked: found.length };

  // The next question gives the server the real texts again.
  for (const [path, text] of Object.entries(before)) documents.open(path, text);
  const earlier: Place[] = [];
  for (const path of new Set(errors.map(({ path }) => path)))
    if (path in before) earlier.push(...(await errorsIn(path, context)));
  return { errors: withoutEarlier(errors, earlier), checked: found.length };
}

/** An edit moves lines, so an error is known by its file and its words. */
function withoutEarlier(errors: Place[], earlier: Place[]): Place[] {
  const keyOf = ({ path, text }: Place): string => `${path}\n${text}`;
  const surplus = new Map<string, number>();
  for (const error of errors) surplus.set(keyOf(error), (surplus.get(keyOf(error)) ?? 0) + 1);
  for (const error of earlier) surplus.set(keyOf(error), (surplus.get(keyOf(error)) ?? 0) - 1);
  return errors.filter((error) => (surplus.get(keyOf(error)) ?? 0) > 0);
}

async function errorsIn(path: string, context: Context): Promise<Place[]> {
  const errors =
    context.connection.server.dialect === 'tsserver'
      ? await tsserverErrors(uriOf(path), context)
      : (await diagnosticsOf(path, context))
          .filter(({ severity = lsp.DiagnosticSeverity.Error }) => severity === lsp.DiagnosticSeverity.Error)
          .map(({ range, message }) => ({
            line: range.start.line + 1,
            text: typeof message === 'string' ? message : message.value,
          }));
  return errors.map(({ line, text }) => ({ path, line, text: oneLine(text, MESSAGE_CHARACTERS) }));
}

async function diagnosticsOf(path: string, { connection, signal }: Context): Promise<lsp.Diagnostic[]> {
  // A server may say that it can be asked only after it has started.
  while (!connection.capabilities.diagnosticProvider && !connection.published.has(path))
    await connection.news(signal);
  if (!connection.capabilities.diagnosticProvider) {
    await sleep(SETTLE_MS, undefined, { signal });
    return connection.published.get(path) ?? [];
  }
  const textDocument = { uri: uriOf(path) };
  const report = await connection.request(lsp.DocumentDiagnosticRequest.type, { textDocument }, signal);
  return 'items' in report ? report.items : [];
}
