import type { Command } from 'commander';
import type { PullOptions } from '../../../workflows/protocol/options.ts';
import { hasEnded } from '../../../workflows/protocol/status.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { exitStatusOf } from '../exit.ts';
import { out } from '../output.ts';
import { addPullFlags, checkFlags } from '../session-flags.ts';
import { belay, yellow } from '../text.ts';
import { pullsView } from '../views/pulls.ts';
import { statusView } from '../views/status.ts';

export function pr(program: Command): void {
  const command = define(
    program,
    'pr <id>',
    'push the work, open a pull request, and follow it until it is merged',
    'belay pr fix-tests --draft',
    'belay pr to-esm --split owners',
  );
  addPullFlags(command, true).action((id: string, flags: JsonFlag & PullOptions) =>
    withSession(id, async (session) => {
      const { pullOptions } = await import('../../../workflows/protocol/options.ts');
      const wasDone = hasEnded((await session.status()).state);
      const status = await session.pr(checkFlags(pullOptions, flags));
      if (wasDone) process.exitCode = exitStatusOf(status);
      if (flags.json) return out.json(status);
      if (!wasDone)
        return out.print(['The pull request follows once the work is done: ', belay('wait', status.id)]);
      if (status.state !== 'done') return out.print(statusView(status));
      if (!status.pullRequests)
        return out.print([yellow('! '), 'No pull request was opened: ', belay('log', status.id)]);
      out.print(pullsView(status.pullRequests));
      if (status.following)
        out.print([
          'Belay follows checks and reviews until the merge. To end that: ',
          belay('stop', status.id),
        ]);
    }),
  );
}
