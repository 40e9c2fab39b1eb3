import type { Command } from 'commander';
import type { CampaignOptions } from '../../../workflows/protocol/campaign.ts';
import { plural } from '../../../workflows/protocol/text.ts';
import { amount, count, define, repeated } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { err, out } from '../output.ts';
import { type SessionFlags, addSessionFlags, checkFlags, startOptions } from '../session-flags.ts';
import { dim } from '../text.ts';
import { followOrDetach } from './run.ts';

type CampaignFlags = SessionFlags & CampaignOptions & { dryRun?: boolean };

export function campaign(program: Command): void {
  const command = define(
    program,
    'campaign [task]',
    'do one task for many units, and land them on one green branch',
    `belay campaign "convert {unit} to ESM" --each 'src/**/*.js' --verify "npm test" --parallel 8`,
    `belay campaign "drop moment from {unit}" --each-from "git grep -l moment" --dry-run`,
    `belay campaign "drop var from {unit}" --each-from "git grep -lw var" --script "npx lebab -t let --replace {unit}" --sweep`,
    'belay campaign "move to the v2 client" --verify "npm test"   # a planner proposes the units',
  );
  addSessionFlags(command, true)
    .optionsGroup('Units ({unit} in the task, --script and --verify-unit stands for each):')
    .option('--each <glob>', 'a unit for each file; repeatable, and !glob leaves files out', repeated)
    .option('--each-from <command>', 'a unit for each line that the command prints')
    .option('--sweep', 'run --each-from again at the end, until it prints nothing')
    .option('--dry-run', 'list the units, and start nothing')
    .option('--script <command>', 'try this on each unit first; an agent takes over where it fails')
    .option('--escalate <model>', 'give a unit one more try with this model before it is parked')
    .option('--parallel <n>', 'units at a time (default: 4)', count)
    .option('--canary <n>', 'ask for a review after the first n (default: 3 above 20 units)', count)
    .option('--max-usd-per-unit <n>', 'park a unit that has spent this much', amount)
    .option('--verify-unit <command>', 'a quick check inside each unit')
    .option('--before <task>', 'a task that runs alone, first')
    .option('--after <task>', 'a task that runs alone, last')
    .option('--final-verify <command>', 'a check that only the finished branch must pass')
    .action(async (task: string | undefined, flags: CampaignFlags) => {
      const { campaignOptions } = await import('../../../workflows/protocol/campaign.ts');
      const options = { ...(await startOptions(task, flags)), ...checkFlags(campaignOptions, flags) };
      await withClient(async (client, context) => {
        if (!flags.dryRun) return followOrDetach(context, await client.campaign(options), flags);
        const units = await client.listUnits(options);
        if (flags.json) return out.json(units);
        for (const name of units) out.print(name);
        err.print(dim(`${plural(units.length, 'unit')}. Nothing was started.`));
      });
    });
}
