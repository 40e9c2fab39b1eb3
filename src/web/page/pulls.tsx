import type { VNode } from 'preact';
import { describePull, type PullRequest } from '../../../workflows/protocol/status.ts';
import { sessionLink } from './parts.tsx';

export function PullLine({ pull }: { pull: PullRequest }): VNode {
  const { state, checks, url, session } = pull;
  const tone = state === 'merged' ? 'good' : state === 'open' && checks === 'failed' ? 'bad' : 'quiet';
  // The forge gave the URL, so it is a link only if it leads to a page.
  const href = /^https?:\/\//.test(url) ? url : undefined;
  return (
    <p class="line">
      <a class={tone} href={href} target="_blank" rel="noreferrer">
        Pull request {describePull(pull)}
      </a>{' '}
      {session && <a href={sessionLink(session)}>{session}</a>}
    </p>
  );
}
