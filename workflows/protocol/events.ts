import type { UnitChange, UnitList, UnitState } from './campaign.ts';
import type { SettingChange } from './configuration.ts';
import type { PlanItem } from './effects.ts';
import type { Budget } from './options.ts';
import type { EndState, PullRequest, Request } from './status.ts';

/** `evidence` is a run of the base's tests on the new code. */
export type CheckName = 'setup' | 'verify' | 'evidence' | 'audit' | 'judge' | 'hook';

export type EventBody =
  /** The session began, or went on after it had ended. */
  | { type: 'started'; task: string }
  | { type: 'note'; level: 'info' | 'warning'; text: string }
  /**
   * Live: part of a reply. The `reply` event has the whole text. A new `attempt` before that event
   * means that the partial text was dropped.
   */
  | { type: 'delta'; attempt: string; kind: 'text' | 'thinking'; text: string }
  | {
      type: 'reply';
      step: number;
      attempt: string;
      text: string;
      thinking: string;
      /** This reply's cost, and the size of the conversation with it. */
      usd: number | null;
      contextTokens: number;
    }
  /** `whole` is the summary as it was, where it had to be cut to one short line. */
  | { type: 'tool-started'; call: string; step: number; tool: string; summary: string; whole?: string }
  /** Live: output of the tool or check that `call` names. */
  | { type: 'output'; call: string; text: string }
  | {
      type: 'tool-ended';
      call: string;
      step: number;
      tool: string;
      summary: string;
      whole?: string;
      text: string;
      isError: boolean;
      /** Why the call was allowed or refused. */
      reason?: string;
      diff?: string;
    }
  | {
      type: 'check-started';
      call: string;
      check: CheckName;
      command: string;
      units?: string[];
      moreUnits?: number;
    }
  | {
      type: 'check-ended';
      call: string;
      check: CheckName;
      command: string;
      passed: boolean;
      text: string;
      /** The run of verify before any work, which is often meant to fail. */
      baseline?: boolean;
      /** The baseline is a campaign's tip, on which units have landed. */
      midway?: boolean;
      /** For a landing: the first 20 of the units that it checks, and how many more there are. */
      units?: string[];
      moreUnits?: number;
    }
  | { type: 'checkpoint'; step: number; checkpoint: string }
  | { type: 'plan'; items: PlanItem[] }
  /** A request of this session or of a child. */
  | { type: 'request'; request: Request }
  /** Only in the log of the session that asked. */
  | {
      type: 'decision';
      request: Request;
      decision: 'allow' | 'deny';
      by: string;
      message?: string;
      remembered?: string[];
    }
  /** The request no longer needs an answer: it was withdrawn, or it was a child's and has been answered. */
  | { type: 'request-closed'; request: string }
  | { type: 'message'; text: string; by?: string }
  | { type: 'budget'; budget: Budget; by?: string }
  | { type: 'configured'; changes: SettingChange[]; by?: string }
  | { type: 'paused' | 'resumed'; by?: string }
  | { type: 'retry'; reason: string; detail: string; until: string }
  | { type: 'breaker'; fault: string; tries: number }
  | { type: 'compacted'; before: number; after: number }
  | { type: 'rewound'; to: number; step: number }
  /** For a campaign's unit, the `units` events tell the same and more. */
  | { type: 'child-started'; child: string; isUnit: boolean; task: string }
  | { type: 'child-ended'; child: string; isUnit: boolean; state: EndState; result: string }
  | { type: 'units-listed'; list: UnitList }
  | { type: 'units'; state: UnitState; units: UnitChange[] }
  /** It was opened, or its state or its checks have changed. `isUpdate`: they only run again. */
  | { type: 'pull-request'; pullRequest: PullRequest; isUpdate?: boolean }
  /** `isRepeat`: it was done before, has a pull request, and was woken with nothing for an agent to do. */
  | { type: 'ended'; state: EndState; result: string; isRepeat?: boolean };

/** One line of a session's log. A retry may write an event twice, under the same id. */
export type SessionEvent = EventBody & { id: string; time: string; session: string };

/** Live events are for watching. The log reads whole without them. */
export function isLive(event: EventBody): boolean {
  return event.type === 'delta' || event.type === 'output';
}
