import type { Command } from 'commander';
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import type { UsageRow } from '../../client/usage.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { bold, dim, table } from '../text.ts';

export function usage(program: Command): void {
  define(program, 'usage', 'sum spend by day, repository and model').action(({ json }: JsonFlag) =>
    withClient(async (client) => {
      const rows = await client.usage();
      if (json) return out.json(rows);
      if (rows.length === 0) return out.print('Nothing has been spent.');
      const sum = (field: 'calls' | 'tokens' | 'usd'): number =>
        rows.reduce((all, row) => all + (row[field] ?? 0), 0);
      const priced = rows.filter(({ usd }) => usd !== null).length;
      const total = { calls: sum('calls'), tokens: sum('tokens'), usd: priced > 0 ? sum('usd') : null };
      out.print(
        table([
          ['DAY', 'REPOSITORY', 'MODEL', 'CALLS', 'TOKENS', 'COST'].map((heading) => dim(heading)),
          ...rows.map((row) => [row.day, row.repo, row.model, ...figures(row)]),
          ['Total', '', '', ...figures(total)].map((cell) => bold(cell)),
        ]),
        priced > 0 &&
          priced < rows.length &&
          dim('The total leaves out the cost of models with no known price.'),
      );
    }),
  );
}

function figures({ calls, tokens, usd }: Pick<UsageRow, 'calls' | 'tokens' | 'usd'>): string[] {
  return [
    calls.toLocaleString('en'),
    tokens.toLocaleString('en'),
    usd === null ? 'unknown' : formatAmount('usd', usd),
  ];
}
