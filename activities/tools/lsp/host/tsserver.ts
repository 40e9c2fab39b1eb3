import * as lsp from 'vscode-languageserver-protocol/node';
import type { Context } from './project.ts';

// typescript-language-server passes these requests on to TypeScript's own server.

interface TsDiagnostic {
  start: { line: number };
  text: string;
  code: number;
  category: string;
}

/** Its diagnostics over the protocol come unasked and in parts, with no sign of the last. */
export async function tsserverErrors(
  file: string,
  context: Context,
): Promise<{ line: number; text: string }[]> {
  const found = await Promise.all(
    ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync'].map((command) =>
      send<TsDiagnostic[]>(command, { file }, context),
    ),
  );
  return found
    .flat()
    .filter(({ category }) => category === 'error')
    .map(({ start, text, code }) => ({ line: start.line, text: `${text} (TS${code})` }));
}

/** When TypeScript's server has been killed, the one in front of it stays, and finds nothing whatever it is asked. */
export async function checkTsserver(context: Context): Promise<void> {
  await send('status', {}, context);
}

async function send<Body>(command: string, args: object, { connection, signal }: Context): Promise<Body> {
  const params = { command: 'typescript.tsserverRequest', arguments: [command, args] };
  const reply = (await connection.request(lsp.ExecuteCommandRequest.type, params, signal)) as {
    type: string;
    body: Body;
  };
  if (reply.type !== 'response') throw new Error("TypeScript's server has ended.");
  return reply.body;
}
