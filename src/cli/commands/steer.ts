import type { Command } from 'commander';
import { UsageError } from '../../../activities/system/errors.ts';
import { formatBudget } from '../../../workflows/protocol/budget.ts';
import type { Budget } from '../../../workflows/protocol/options.ts';
import { isFinal } from '../../../workflows/protocol/status.ts';
import type { SessionStatus } from '../../client/inspect.ts';
import type { Session } from '../../client/session.ts';
import { amount, count, define, type JsonFlag } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { out } from '../output.ts';
import { belay, type Text } from '../text.ts';

export function send(program: Command): void {
  define(
    program,
    'send <id> <text>',
    'steer a session, answer its question, or continue an ended one',
    'belay send fix-tests "leave the public API as it is"',
    'belay send fix-tests "wrong folder" --interrupt',
  )
    .option('--interrupt', 'cut the current step short')
    .option('--model <name>', 'go on with this model')
    .action((id: string, text: string, flags: JsonFlag & { interrupt?: boolean; model?: string }) =>
      withSession(id, async (session) => {
        await session.send(text, flags);
        await confirm(session, flags, (status) => ['Sent. ', whatNext(status)]);
      }),
    );
}

export function budget(program: Command): void {
  define(program, 'budget <id>', 'set new totals for any of the limits', 'belay budget fix-tests --usd 50')
    .option('--usd <n>', 'dollars', amount)
    .option('--tokens <n>', 'tokens', count)
    .option('--steps <n>', 'model replies', count)
    .option('--minutes <n>', 'working time', amount)
    .action((id: string, { json, ...limits }: JsonFlag & Budget) => {
      if (Object.keys(limits).length === 0) {
        throw new UsageError('Name a limit: --usd, --tokens, --steps or --minutes.');
      }
      return withSession(id, async (session) => {
        await session.setBudget(limits);
        await confirm(session, { json }, (status) => [
          `The budget is now ${formatBudget(status.budget)}. `,
          whatNext(status),
        ]);
      });
    });
}

export function pause(program: Command): void {
  define(program, 'pause <id>', 'let a session finish what is in hand, then wait').action(
    (id: string, flags: JsonFlag) =>
      withSession(id, async (session) => {
        await session.pause();
        await confirm(session, flags, whatNext);
      }),
  );
}

export function resume(program: Command): void {
  define(program, 'resume <id>', 'end a pause, or a wait before a retry').action(
    (id: string, flags: JsonFlag) =>
      withSession(id, async (session) => {
        await session.resume();
        await confirm(session, flags, (status) => ['Resumed. ', whatNext(status)]);
      }),
  );
}

export function stop(program: Command): void {
  define(program, 'stop <id>', 'end a session, or the following of its pull requests').action(
    (id: string, { json }: JsonFlag) =>
      withSession(id, async (session) => {
        const status = await session.stop();
        if (json) return out.json(status);
        if (!isFinal(status)) return out.print(['It is stopping: ', belay('wait', status.id)]);
        if (status.state === 'done' && status.pullRequests?.some(({ state }) => state === 'open'))
          return out.print([
            'Belay no longer follows it, and what is open stays so. Follow it again: ',
            belay('pr', status.id),
          ]);
        out.print([
          `${status.id} has ended (${status.state}). Continue it: `,
          belay('send', status.id),
          ' "…"',
        ]);
      }),
  );
}

/** After a signal: the new status as JSON, or a line about it. */
export async function confirm(
  session: Session,
  { json }: JsonFlag,
  line: (status: SessionStatus) => Text,
): Promise<void> {
  const status = await session.status();
  if (json) out.json(status);
  else out.print(line(status));
}

export function whatNext({ id, state, following }: SessionStatus): Text {
  if (state === 'paused') return ['It is paused. Go on: ', belay('resume', id)];
  if (state === 'waiting') return ['It waits for an answer: ', belay('status', id)];
  if (state === 'done' && following) return ['It follows its pull request: ', belay('status', id)];
  return state === 'running' ? ['Follow it: ', belay('attach', id)] : ['It has ended: ', belay('status', id)];
}
