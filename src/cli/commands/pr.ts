import type { Command } from 'commander';
import type { PullOptions } from '../../../workflows/protocol/options.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { exitStatusOf } from '../exit.ts';
import { out } from '../output.ts';
import { addPullFlags, checkFlags } from '../session-flags.ts';
import { belay } from '../text.ts';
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
      const status = await session.pr(checkFlags(pullOptions, flags));
      const { state, pullRequests, following } = status;
      if (state !== 'running') process.exitCode = exitStatusOf(status);
      if (flags.json) out.json(status);
      else if (state === 'running')
        out.print(['The pull request follows once the work is done: ', belay('wait', status.id)]);
      else if (state !== 'done' || !pullRequests || !following) out.print(statusView(status));
      else
        out.print(pullsView(pullRequests), [
          'Belay follows checks and reviews until the merge. To end that: ',
          belay('stop', status.id),
        ]);
    }),
  );
}
