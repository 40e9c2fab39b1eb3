import type { Command } from 'commander';
import { UsageError } from '../../../activities/system/errors.ts';
import type { Configuration } from '../../../workflows/protocol/configuration.ts';
import { flagOf } from '../../../workflows/protocol/setting-changes.ts';
import { count, define, type JsonFlag } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { checkFlags } from '../session-flags.ts';
import { belay } from '../text.ts';
import { confirm, whatNext } from './steer.ts';

export function set(program: Command): void {
  define(
    program,
    'set <id>',
    'change the checks, the setup, the model or the mode of a session or a campaign',
    'belay set fix-tests --verify "npm run test:unit"',
    'belay set to-esm --parallel 8 --final-verify ""   # an empty command removes it',
  )
    .option('--verify <command>', 'the work is done only when this passes')
    .option('--setup <command>', 'prepares the workspace, and runs again now')
    .option('--model <name>', 'the model that does the work')
    .option('--effort <level>', 'how hard it thinks: low, medium, high, xhigh or max')
    .option('--mode <mode>', 'what needs approval: plan, ask or auto')
    .optionsGroup('Campaigns:')
    .option('--verify-unit <command>', 'a quick check inside each unit')
    .option('--final-verify <command>', 'a check that only the finished branch must pass')
    .option('--parallel <n>', 'units at a time', count)
    .action(async (id: string, flags: JsonFlag & Configuration) => {
      const { configuration, SETTING_NAMES } = await import('../../../workflows/protocol/configuration.ts');
      const wanted = checkFlags(configuration, flags);
      if (Object.keys(wanted).length === 0)
        throw new UsageError(`Name a setting: ${SETTING_NAMES.map(flagOf).join(', ')}.`);
      await withSession(id, async (session) => {
        const isQueued = (await session.configure(wanted)) === 'queued';
        await confirm(session, flags, (status) => [
          isQueued ? 'The change will follow the work in hand. ' : 'Set. ',
          whatNext(status),
          // Only a new verify or setup gives the parked units another chance by itself.
          !!status.units?.parked &&
            (wanted.verify ?? wanted.setup) === undefined && [
              '\nTo try the parked units with it: ',
              belay('retry', id),
            ],
        ]);
      });
    });
}
