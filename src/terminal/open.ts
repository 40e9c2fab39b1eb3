// Opens and closes the terminal view. Only this file may be imported from outside, since the rest loads Ink.
import { resolve } from 'node:path';
import { messageOf } from '../../activities/system/errors.ts';
import { hasEnded } from '../../workflows/protocol/status.ts';
import { terminalOptions } from '../cli/connect.ts';
import { EXIT, exitStatusOf } from '../cli/exit.ts';
import { changesIfAny } from '../cli/follow.ts';
import { err, out } from '../cli/output.ts';
import { belay, bold, dim } from '../cli/text.ts';
import { endingView } from '../cli/views/status.ts';
import { Client, openContext } from '../client/client.ts';
import { Conversation, type Options } from '../conversation/conversation.ts';
import { findLastSession } from '../conversation/last-session.ts';
import { skillCommands } from '../conversation/skills.ts';
import type * as Drawing from './terminal.ts';
import { warningView } from './views/entry.ts';

const SLOW_EXIT_MS = 1000;

/** A new session, which starts with the first message. */
export function converse(options: Options, message?: string): Promise<void> {
  return open(options, async (terminal, conversation) => {
    const folder = options.repo ?? process.cwd();
    const { mode, inPlace, model } = await conversation.previewSettings();
    const where = `${inPlace ? 'in' : 'in a clone of'} ${resolve(folder)}`;
    terminal.print([bold('Belay'), dim(`  ${model} · ${where}`)]);
    terminal.offer(await skillCommands(conversation.context, folder));
    await terminal.run({ message, mode });
  });
}

export function attach(prefix: string): Promise<void> {
  return open({}, async (terminal, conversation) => {
    const { id } = await new Client(conversation.context).session(prefix, { fromStore: true });
    await join(terminal, conversation, id);
    await terminal.run();
    const { status } = terminal;
    process.exitCode = status && hasEnded(status.state) ? exitStatusOf(status) : EXIT.detached;
  });
}

/** The repository's last session. */
export function reopen(repo: string | undefined, message?: string): Promise<void> {
  return open({ repo }, async (terminal, conversation) => {
    const id = await findLastSession(conversation.context, repo ?? '.');
    terminal.print([bold('Belay'), dim(`  continuing ${id}`)]);
    await join(terminal, conversation, id);
    await terminal.run({ message });
  });
}

async function join(terminal: Drawing.Terminal, conversation: Conversation, id: string): Promise<void> {
  conversation.join(id);
  terminal.offer(await skillCommands(conversation.context, (await conversation.stored()).repo));
}

async function open(
  options: Options,
  run: (terminal: Drawing.Terminal, conversation: Conversation) => Promise<void>,
): Promise<void> {
  const { Terminal } = await loadDrawing();
  let isDrawing = true;
  let step = '';
  const context = await openContext({
    onNotice: (text) => (isDrawing ? terminal.warn(text) : terminalOptions.onNotice(text)),
    onProgress({ message }) {
      if (message !== step) terminal.print(dim(`· ${(step = message)}`));
    },
  });
  const conversation = new Conversation(context, options);
  const terminal = new Terminal(conversation);
  try {
    await run(terminal, conversation);
    isDrawing = false;
    await finishAndSummarize(terminal, conversation);
  } finally {
    await new Client(context).close();
  }
}

async function finishAndSummarize(
  { unfinished }: Drawing.Terminal,
  conversation: Conversation,
): Promise<void> {
  const explain = (): void => out.print(dim('Finishing what was on its way. Ctrl-C gives that up.'));
  const slowExitTimer = setTimeout(explain, SLOW_EXIT_MS);
  const warn = (error: unknown): void => err.print(warningView(messageOf(error)));
  await Promise.all(unfinished.map((action) => action.catch(warn)));
  clearTimeout(slowExitTimer);

  const { session } = conversation;
  if (!session) return;
  // The stored status may not yet reflect what was just sent, so in that case ask the workflow.
  const status = await (unfinished.length > 0 ? session.status() : conversation.stored());
  const comeBack = belay('attach', session.id);
  if (!hasEnded(status.state)) return out.print('', ['Detached. The session goes on: ', comeBack]);
  out.print('', endingView(status, await changesIfAny(session), false));
  if (!status.units && !status.parent) out.print([dim('Come back: '), comeBack]);
}

/**
 * As they load, React picks its slow build unless told otherwise, and Ink stops redrawing if it sees `CI`.
 * The session's commands must still get the environment as it was.
 */
async function loadDrawing(): Promise<typeof Drawing> {
  const { env } = process;
  process.env = { ...env, NODE_ENV: 'production' };
  delete process.env.CI;
  delete process.env.CONTINUOUS_INTEGRATION;
  try {
    return await import('./terminal.ts');
  } finally {
    process.env = env;
  }
}
