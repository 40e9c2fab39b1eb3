import type { Command } from 'commander';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { count, define, type JsonFlag } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { out } from '../output.ts';
import { bold, dim, table } from '../text.ts';
import { clock } from '../views/time.ts';
import { confirm, whatNext } from './steer.ts';

interface Flags extends JsonFlag {
  message?: string;
}

const MESSAGE_HELP = 'go on with this instruction; without one the session is left paused';

export function checkpoints(program: Command): void {
  define(program, 'checkpoints <id>', 'list the steps that rewind and fork can go back to').action(
    (id: string, { json }: JsonFlag) =>
      withSession(id, async (session) => {
        const steps = await session.checkpoints();
        if (json) return out.json(steps);
        if (steps.length === 0) return out.print('No checkpoint yet.');
        const rows = steps.map(({ step, time, checkpoint, summary }, at) => [
          step,
          clock(time),
          checkpoint === steps[at - 1]?.checkpoint ? dim('same') : checkpoint.slice(0, 10),
          oneLine(summary, Math.max(20, out.columns - 34)),
        ]);
        out.print(table([['STEP', 'TIME', 'FILES', 'WHAT'].map((heading) => dim(heading)), ...rows]));
      }),
  );
}

export function rewind(program: Command): void {
  define(
    program,
    'rewind <id>',
    'take files and conversation back to the end of a step',
    'belay rewind fix-tests 12 -m "fix the parser, not the tests"',
  )
    .argument('<step>', '0 is the start', count)
    .option('-m, --message <text>', MESSAGE_HELP)
    .action((id: string, step: number, flags: Flags) =>
      withSession(id, async (session) => {
        await session.rewind(step, flags);
        await confirm(session, flags, (status) => [`Rewound to step ${step}. `, whatNext(status)]);
      }),
    );
}

export function fork(program: Command): void {
  define(
    program,
    'fork <id>',
    'start a new session from a step of another',
    'belay fork fix-tests 12 --id other-way -m "try it without the cache"',
  )
    .argument('[step]', '0 is the start (default: the last)', count)
    .option('--id <new>', 'name the new session')
    .option('--model <name>', 'the model that it works with')
    .option('-m, --message <text>', MESSAGE_HELP)
    .action((id: string, step: number | undefined, flags: Flags & { id?: string; model?: string }) =>
      withSession(id, async (session) => {
        const forked = await session.fork({ step, id: flags.id, message: flags.message, model: flags.model });
        await confirm(forked, flags, (status) => ['Forked as ', bold(forked.id), '. ', whatNext(status)]);
      }),
    );
}

export function sync(program: Command): void {
  define(
    program,
    'sync <id> [ref]',
    'bring in what the base branch has gained',
    'belay sync fix-tests',
    'belay sync fix-tests origin/main',
  ).action((id: string, ref: string | undefined, flags: JsonFlag) =>
    withSession(id, async (session) => {
      const { base, checkpoint, units } = await session.status();
      const isQueued = (await session.sync(ref)) === 'queued';
      // A campaign's base moves only once the merge has landed.
      const isLanding = units && Boolean((await session.changes(ref))?.baseMoved);
      await confirm(session, flags, (status) => {
        if (isQueued)
          return [
            `The sync will follow the ${units ? 'units under way' : 'current step'}. `,
            whatNext(status),
          ];
        if (status.base !== base || (!units && status.checkpoint !== checkpoint))
          return ['Synced. ', whatNext(status)];
        return isLanding
          ? ['Syncing: the merge lands once it has passed the checks. ', whatNext(status)]
          : 'There is nothing new to bring in.';
      });
    }),
  );
}
