import type { SessionRef } from './session.ts';
import type { EndState, PullRequest, Request, Status } from './status.ts';

export const CHANNELS = ['webhook', 'command'] as const;
export type Channel = (typeof CHANNELS)[number];

/** Something that a person is told of. Where it goes is in the spec, because a webhook's URL is a secret. */
export type Notice = {
  /** That of the event in the session's log. */
  id: string;
  session: SessionRef;
  task: string;
  spent: Status['spent'];
} & (
  | { type: 'request'; request: Request }
  | { type: 'ended'; state: EndState; result: string }
  | { type: 'pull-request'; state: Status['state']; pullRequest: PullRequest }
);
