import type { Command } from 'commander';
import { plural } from '../../../workflows/protocol/text.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { block } from '../text.ts';

interface Flags extends JsonFlag {
  olderThan: string;
  dryRun?: boolean;
}

export function gc(program: Command): void {
  define(
    program,
    'gc',
    'delete sessions that ended long ago; their branches stay',
    'belay gc --older-than 7d --dry-run',
  )
    .option('--older-than <duration>', 'how long ago they ended', '30d')
    .option('--dry-run', 'only list them')
    .action(({ olderThan, dryRun, json }: Flags) =>
      withClient(async (client) => {
        const collected = await client.gc({ olderThan, dryRun });
        if (json) return out.json(collected);
        const { freed, keptForForks } = collected;
        if (freed.length === 0) out.print(`No session that ended over ${olderThan} ago can be deleted.`);
        else
          out.print(
            `${dryRun ? 'Would delete' : 'Deleted'} ${plural(freed.length, 'session')}:`,
            block(freed.join('\n')),
          );
        if (keptForForks.length > 0)
          out.print('Kept, because forks build on them:', block(keptForForks.join('\n')));
      }),
    );
}
