import type { Command } from 'commander';
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import type { Status } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { type Text, belay, dim, render, table } from '../text.ts';
import { stateView } from '../views/status.ts';
import { ago } from '../views/time.ts';

const HEADINGS = ['ID', 'STATE', 'STEPS', 'COST', 'STARTED'].map((heading) => dim(heading));

export function ls(program: Command): void {
  define(program, 'ls', 'list sessions, newest first')
    .option('-a, --all', 'include subagents and units')
    .action(({ all, json }: JsonFlag & { all?: boolean }) =>
      withClient(async (client) => {
        const statuses = await client.list({ children: all });
        if (json) return out.json(statuses);
        if (statuses.length === 0) return out.print(['No sessions yet. Start one with ', belay('run'), '.']);
        const used = render(table([[...HEADINGS, ''], ...statuses.map(facts)])).indexOf('\n');
        const room = Math.max(12, out.columns - used - 1);
        const rows = statuses.map((status) => [...facts(status), oneLine(status.task, room)]);
        out.print(table([[...HEADINGS, dim('TASK')], ...rows]));
      }),
    );
}

function facts({ id, state, steps, spent, startedAt, following }: Status): Text[] {
  return [
    id,
    [stateView(state), state === 'done' && following && dim(', following')],
    steps,
    spent.usd === null ? 'unknown' : formatAmount('usd', spent.usd),
    ago(startedAt),
  ];
}
