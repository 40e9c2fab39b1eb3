// The host stands between the runner and one language server, inside the sandbox, so that it can show the server
// nothing that a command could not read. It takes a question on each line, and answers on one.
import { createInterface } from 'node:readline';
import { messageOf } from '../../../system/errors.ts';
import type { Action, Answer, AnswerOf, Question, QuestionOf, Server } from '../protocol.ts';
import { Refusal } from './connection.ts';
import { diagnostics } from './diagnostics.ts';
import { definition, outline, references } from './navigate.ts';
import { catchUp, type Context, type Project } from './project.ts';
import { move, rename } from './refactor.ts';
import { checkTsserver } from './tsserver.ts';

/** A server that has kept its questions waiting for this long, with no answer between, has hung. */
const PATIENCE_MS = 6 * 60_000;

const ACTIONS: { [Name in Action]: (input: QuestionOf<Name>, context: Context) => Promise<AnswerOf<Name>> } =
  {
    definition,
    references,
    outline,
    diagnostics,
    rename,
    move,
  };

const server = JSON.parse(process.argv[2] ?? '') as Server;
let project: Project | undefined;
let waitedMs = 0;

async function answer<Name extends Action>({
  action,
  input,
  timeoutMs,
}: Question<Name>): Promise<Answer<Name>> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    project = catchUp(server, project);
    const context = { ...project, signal };
    await project.connection.started(signal);
    const value = await ACTIONS[action](input, context);
    if (server.dialect === 'tsserver' && !signal.aborted) await checkTsserver(context);
    waitedMs = 0;
    return { kind: 'answer', value };
  } catch (error) {
    if (error instanceof Refusal) return { kind: 'refused', reason: error.message };
    if (signal.aborted && (waitedMs += timeoutMs) < PATIENCE_MS) return { kind: 'slow' };
    project?.connection.end();
    [project, waitedMs] = [undefined, 0];
    return signal.aborted ? { kind: 'slow' } : { kind: 'down', reason: messageOf(error) };
  }
}

process.title = 'belay-lsp';
for await (const line of createInterface({ input: process.stdin }))
  console.log(JSON.stringify(await answer(JSON.parse(line) as Question)));
project?.connection.end();
