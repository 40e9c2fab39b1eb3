import type { Command } from 'commander';
import type { SessionStatus } from '../../client/inspect.ts';
import type { Session } from '../../client/session.ts';
import { type JsonFlag, amount, define } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { exitStatusOf } from '../exit.ts';
import { changesIfAny } from '../follow.ts';
import { out } from '../output.ts';
import { statusView } from '../views/status.ts';

export function status(program: Command): void {
  define(program, 'status <id>', 'show what a session is doing, and what it needs').action(
    (id: string, flags: JsonFlag) =>
      withSession(id, async (session) => printStatus(session, await session.status(), flags)),
  );
}

export function wait(program: Command): void {
  define(
    program,
    'wait <id>',
    'block until a session ends or needs a person',
    'belay wait fix-tests && belay merge fix-tests',
    'belay wait fix-tests --timeout 600 --json',
  )
    .option('--timeout <seconds>', 'give up, with exit status 124', amount)
    .action((id: string, flags: JsonFlag & { timeout?: number }) =>
      withSession(id, async (session) => {
        const last = await session.wait({ timeoutMs: (flags.timeout ?? Infinity) * 1000 });
        process.exitCode = exitStatusOf(last);
        await printStatus(session, last, flags);
      }),
    );
}

async function printStatus(session: Session, current: SessionStatus, { json }: JsonFlag): Promise<void> {
  const changes = await changesIfAny(session);
  const unitList = current.units && (await session.units());
  if (json) out.json({ ...current, baseMoved: changes?.baseMoved, unitList });
  else out.print(statusView(current, changes, unitList));
}
