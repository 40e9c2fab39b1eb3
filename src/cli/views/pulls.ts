import { describePull, type PullRequest } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { cyan, dim, green, joined, red, type Text } from '../text.ts';

export function pullView(pull: PullRequest): Text {
  const { state, checks, url, session } = pull;
  const style = state === 'merged' ? green : state === 'closed' ? dim : checks === 'failed' ? red : cyan;
  return [style(describePull(pull)), '  ', oneLine(url, 300), session && dim(`  ${session}`)];
}

export function pullsView(pulls: PullRequest[]): Text {
  return joined(
    pulls.map((pull) => ['Pull request ', pullView(pull)]),
    '\n',
  );
}
