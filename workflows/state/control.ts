import { uuid4, workflowInfo } from '@temporalio/workflow';
import type { Files, Placement, RequestDraft, Spending } from '../protocol/activities.ts';
import { NOTHING_SPENT } from '../protocol/budget.ts';
import type { Feedback } from '../protocol/campaign.ts';
import type { Directive, News } from '../protocol/children.ts';
import type { EventBody, SessionEvent } from '../protocol/events.ts';
import type { Budget, PullOptions } from '../protocol/options.ts';
import type { Following, Intake } from '../protocol/pulls.ts';
import type { Counters, Profile, SessionRecord, SessionRef, StepRecord } from '../protocol/session.ts';
import type { Payload, Receipt } from '../protocol/signals.ts';
import { hasEnded, TEXT_LIMITS, type EndState, type Request, type Status } from '../protocol/status.ts';
import { clip } from '../protocol/text.ts';
import { expectUpdate, newFollowing } from './following.ts';
import { newKeys, type Keys } from './keys.ts';

/** More than a run can have used since its last record was stored. */
const COUNTER_MARGIN = 1000;

export interface Answer {
  decision: 'allow' | 'deny';
  message?: string;
  by?: string;
  /** Nobody answered in time. */
  expired?: boolean;
}

export interface Parent {
  id: string;
  /** The root session's id. */
  root: string;
  /** The uuids from the root down to the parent. */
  lineage: string[];
  /** The child's place in the tree, such as ".2.1". It makes its requests' ids unique. */
  tag: string;
  /** The name of the unit that the parent is, or works for. */
  unit?: string;
  directive: Directive;
  /** What the parent was last told. */
  told?: string;
}

export interface Child {
  news: News;
  /** Its number among its parent's children. */
  ordinal: number;
  stop: boolean;
  slot?: Directive['slot'];
  isOutdated?: boolean;
  /** Answers that are still to be forwarded. */
  answers: Payload<'approval'>[];
  /** The directive that it last got. Absent until its workflow is known to run. */
  told?: string;
  /** A signal did not find its workflow. */
  unreachable?: boolean;
}

/** What people have sent and the loop has not yet taken in. */
export interface Orders {
  messages: string[];
  /** Data from outside that goes with the messages, and is nobody's word. */
  attached?: Feedback;
  /** The same from a person, which is still to be marked as such. */
  attachments?: string[];
  intake?: Intake;
  pr?: PullOptions;
  interrupt?: boolean;
  rewind?: Payload<'rewind'>;
  sync?: Payload<'sync'>;
  retry?: Payload<'retry'>;
  skip?: Payload<'skip'>;
  compact?: boolean;
  configure?: Payload<'configure'>;
}

/** The orders whose receipt waits until they have been carried out. */
export const PENDING_ORDERS = ['rewind', 'sync', 'retry', 'skip', 'configure'] as const;
export type PendingOrder = (typeof PENDING_ORDERS)[number];

/** What the store has yet to get. */
export interface Outbox {
  events: SessionEvent[];
  steps: StepRecord[];
  failing: boolean;
  /** Asks for a report of a later revision than this, even if there is no event. */
  saveAfter?: number;
  /** How many events had to be dropped. The log is told once the store works again. */
  lost?: number;
}

export interface Ending {
  state: EndState;
  result: string;
  /** The whole of the final answer. */
  stored?: string;
  /** The work of a unit, for its campaign to land. */
  files?: Files;
}

/** What sessions and campaigns have in common. It is plain data, so it can cross a continue-as-new. */
export interface Control {
  ref: SessionRef;
  profile: Profile;
  startedAt: string;
  counters: Counters;
  keys: Keys;
  /** The run was started from outside, so it has yet to move to the task queue of this version. */
  fromOutside?: boolean;
  /** When the state last came back from the store, after Temporal had lost it. */
  restoredAt?: number;
  /** Where the workspace was last known to be, if it is on one host of several. */
  host?: Placement;

  budget: Budget;
  spending: Spending;
  activeMs: number;
  /** When time spent by children was last added to `activeMs`. */
  clockedAt: number;
  starved: boolean;
  /** Permission rules that people have granted with `remember`. */
  grants: string[];

  orders: Orders;
  receipts: [nonce: string, Receipt][];
  paused?: 'until-resumed' | 'until-message';
  /** Why, once a stop has been asked for. */
  stopping?: string;
  /** The session's own request. There is one at a time; `topic` lets the asker find it again. */
  asked?: { topic: string; request: Request; answer?: Answer };
  /** A `stuck` or `fault` request. Nothing goes on until it is allowed. */
  blocker?: RequestDraft;
  backoff?: { reason: string; until: number };
  /** Set while work is in flight. At the start of a turn it means that an earlier run left some unfinished. */
  doing?: { what: string; until?: number };
  ending?: Ending;
  /** The ending has been carried out. */
  ended: boolean;
  /** How the session had ended before it was woken, until it does new work. */
  lastEnding?: Ending;
  /** The result and the spend with which the session was last done. If both are the same at its next end, no agent has worked. */
  lastDone?: { result: string; tokens: number };
  following?: Following;

  parent?: Parent;
  /** Set while a campaign's unit has no slot. */
  vacancy?: 'waiting for a person' | 'waiting for a slot';
  children: Record<string, Child>;
  outbox: Outbox;
}

export function newControl(profile: Profile, earlier?: SessionRecord, parent?: Parent): Control {
  const spent = earlier?.spent ?? NOTHING_SPENT;
  const counters = earlier?.counters;
  const following = earlier?.following ?? (profile.pr && newFollowing(profile.pr));
  expectUpdate({ following });
  const lastEnding = earlier && endingOf(earlier.status);
  return {
    ref: {
      id: workflowInfo().workflowId,
      uuid: earlier?.ref.uuid ?? uuid4(),
      ancestors: parent?.lineage ?? [],
      spec: profile.spec,
    },
    profile,
    startedAt: earlier?.status.startedAt ?? new Date().toISOString(),
    counters: counters
      ? {
          ...counters,
          revision: counters.revision + COUNTER_MARGIN,
          requests: counters.requests + COUNTER_MARGIN,
        }
      : { revision: 0, requests: 0, children: 0 },
    keys: newKeys(),
    budget: { ...(earlier?.status.budget ?? profile.budget) },
    spending: { own: spent, shared: parent ? NOTHING_SPENT : spent },
    activeMs: (earlier?.status.minutes ?? 0) * 60_000,
    clockedAt: Date.now(),
    starved: false,
    grants: [...new Set([...(earlier?.grants ?? []), ...(parent?.directive.grants ?? [])])],
    orders: { messages: [] },
    receipts: [],
    ended: false,
    lastEnding,
    lastDone: lastEnding?.state === 'done' ? { result: lastEnding.result, tokens: spent.tokens } : undefined,
    following,
    parent,
    children: {},
    outbox: { events: [], steps: [], failing: false },
  };
}

function endingOf({ state, result }: Status): Ending | undefined {
  return hasEnded(state) ? { state, result: result ?? '' } : undefined;
}

/** Adds an event to the session's log. */
export function emit(control: Control, event: EventBody): void {
  const id = `${control.keys.life}-${++control.counters.revision}`;
  control.outbox.events.push({ ...event, id, time: new Date().toISOString(), session: control.ref.id });
}

export function note(control: Control, text: string, level: 'info' | 'warning' = 'info'): void {
  emit(control, { type: 'note', level, text: clip(text, TEXT_LIMITS.detail) });
}

export function end(
  control: Control,
  state: EndState,
  result: string,
  work?: Pick<Ending, 'stored' | 'files'>,
): void {
  control.ending = { state, result: clip(result, TEXT_LIMITS.result), ...work };
}

export function isPaused(control: Control): boolean {
  return control.paused !== undefined || control.parent?.directive.paused === true;
}

/** Whether a person wants the current work dropped. */
export function isInterrupted({ stopping, orders }: Control): boolean {
  return stopping !== undefined || orders.interrupt === true || orders.rewind !== undefined;
}

/** Whether an interrupt finds nothing in flight. Work that an earlier run began has to be halted, and its outcome read. */
export function isInterruptedIdle(control: Control): boolean {
  return isInterrupted(control) && !control.doing;
}

/** Whether other checks or another setup are about to be set, so that a run of the present ones is of no use. */
export function areChecksOutdated({ orders: { configure }, profile }: Control): boolean {
  const present = { ...profile, ...profile.campaign };
  return (['verify', 'finalVerify', 'setup'] as const).some(
    (name) => configure?.[name] !== undefined && configure[name] !== (present[name] ?? ''),
  );
}

/** Whether a unit has yet to give up its slot. It cannot while subagents work there. */
export function isEvicted({ parent, vacancy, children }: Control): boolean {
  return parent?.directive.slot === null && vacancy === undefined && Object.keys(children).length === 0;
}

export function hasOrders({ orders }: Control): boolean {
  return (
    orders.messages.length > 0 || ([...PENDING_ORDERS, 'intake', 'pr'] as const).some((name) => orders[name])
  );
}
