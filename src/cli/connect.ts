import { messageOf } from '../../activities/system/errors.ts';
import { Client, type ConnectOptions, openContext } from '../client/client.ts';
import type { Context } from '../client/context.ts';
import type { Session } from '../client/session.ts';
import { showProgress } from '../engine/progress.ts';
import { err, out } from './output.ts';
import { yellow } from './text.ts';

/** Notices that have been printed already, so that the same note in a session's log is not shown twice. */
export const shownNotices = new Set<string>();

export const terminalOptions = {
  onNotice(text) {
    shownNotices.add(text);
    if (out.isTerminal) out.endLine();
    err.print([yellow('! '), text.replaceAll('\n', '\n  ')]);
  },
  onProgress: showProgress(process.stderr),
} satisfies ConnectOptions;

/** Runs a command, then restarts the engine if it has died while sessions are unfinished. */
export async function withClient(work: (client: Client, context: Context) => Promise<void>): Promise<void> {
  const context = await openContext(terminalOptions);
  const client = new Client(context);
  try {
    await work(client, context);
    await client.revive().catch((error: unknown) => {
      terminalOptions.onNotice(`Unfinished sessions cannot go on. ${messageOf(error)}`);
    });
  } finally {
    await client.close();
  }
}

export function withSession(id: string, work: (session: Session) => Promise<void>): Promise<void> {
  return withClient(async (client) => work(await client.session(id)));
}
