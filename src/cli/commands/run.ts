import type { Command } from 'commander';
import type { Context } from '../../client/context.ts';
import type { Session } from '../../client/session.ts';
import { knownRecord } from '../../client/watch.ts';
import { define, type JsonFlag } from '../arguments.ts';
import { withClient, withSession } from '../connect.ts';
import { EXIT } from '../exit.ts';
import { followToEnd } from '../follow.ts';
import { err, out } from '../output.ts';
import { addSessionFlags, startOptions, type SessionFlags } from '../session-flags.ts';
import { belay, bold } from '../text.ts';
import { canDraw } from './chat.ts';

export function run(program: Command): void {
  const command = define(
    program,
    'run [task]',
    'start a session and follow it to its end',
    'belay run "fix the failing tests" --verify "npm test"',
    'belay run --file task.md --protect "test/**" --max-usd 50 --detach',
    'cat task.md | belay run - --mode plan',
  );
  addSessionFlags(command).action(async (task: string | undefined, flags: SessionFlags) => {
    const options = await startOptions(task, flags);
    await withClient(async (client, context) =>
      followOrDetach(context, await withDetachNotice(client.start(options)), flags),
    );
  });
}

export function attach(program: Command): void {
  define(program, 'attach <id>', 'follow a session, and answer its requests').action(
    async (id: string, flags: JsonFlag) => {
      if (canDraw() && !flags.json) return (await import('../../terminal/open.ts')).attach(id);
      return withSession(id, (session) => followToEnd(session, flags));
    },
  );
}

/** Ctrl-C at this point must not leave the user believing that nothing runs. */
export function withDetachNotice(start: Promise<Session>): Promise<Session> {
  const leave = (): void => {
    err.print(['Detached. If the session had already started, it goes on: ', belay('ls')]);
    process.exit(EXIT.detached);
  };
  process.once('SIGINT', leave);
  return start.finally(() => process.off('SIGINT', leave));
}

export async function followOrDetach(
  context: Context,
  session: Session,
  { detach, json, exitOnRequest }: SessionFlags,
): Promise<void> {
  if (!detach) {
    exitOnRequest ??= (await knownRecord(context, session.id)).status.exitOnRequest;
    return followToEnd(session, { json, exitOnRequest });
  }
  if (json) return out.json(await session.status());
  out.print(['Started ', bold(session.id), '. Follow it: ', belay('attach', session.id)]);
}
