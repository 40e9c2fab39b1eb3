// What a session is in the middle of, folded from its events. Pure, and the same size however long the log is.
import type { PlanItem } from '../../workflows/protocol/effects.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Request } from '../../workflows/protocol/status.ts';
import { checkName } from '../client/unit-wording.ts';

const OUTPUT_KEPT = 4000;

export type Event<Type extends SessionEvent['type']> = SessionEvent & { type: Type };

/** The part of a reply that has arrived. */
export interface Draft {
  attempt: string;
  thinking: string;
  text: string;
}

/** A tool call, a check or a child that is running. */
export interface Call {
  id: string;
  title: string;
  since: string;
  /** The end of what it has printed. */
  output: string;
}

export interface Progress {
  phase: 'new' | 'working' | 'paused' | 'ended';
  /** When the session last began to work. */
  since?: string;
  draft?: Draft;
  retry?: Event<'retry'>;
  calls: Call[];
  children: Call[];
  /** Oldest first. */
  requests: Request[];
  plan: PlanItem[];
}

export const NO_PROGRESS: Progress = { phase: 'new', calls: [], children: [], requests: [], plan: [] };

export function advance(now: Progress, event: SessionEvent): Progress {
  switch (event.type) {
    case 'started':
      return { ...NO_PROGRESS, phase: 'working', since: event.time, plan: now.plan };
    case 'ended':
      return { ...NO_PROGRESS, phase: 'ended', plan: now.plan };
    case 'paused':
      return { ...now, phase: 'paused' };
    case 'resumed':
      return { ...now, phase: 'working', since: event.time, draft: undefined };
    case 'rewound':
      return { ...now, draft: undefined, calls: [], plan: [] };
    case 'delta':
      return { ...now, draft: extend(now.draft, event), retry: undefined, calls: [] };
    case 'reply':
      return { ...now, draft: undefined, retry: undefined, calls: [] };
    case 'retry':
      return { ...now, draft: undefined, retry: event };
    case 'tool-started':
      return { ...now, calls: [...now.calls, newCall(event.call, event.summary, event)] };
    case 'check-started':
      return { ...now, calls: [...now.calls, newCall(event.call, checkTitle(event), event)] };
    case 'output':
      return {
        ...now,
        calls: now.calls.map((call) => (call.id === event.call ? appendOutput(call, event) : call)),
      };
    case 'tool-ended':
    case 'check-ended':
      return { ...now, calls: without(now.calls, event.call) };
    case 'child-started':
      if (event.isUnit) return now;
      return {
        ...now,
        children: [...without(now.children, event.child), newCall(event.child, event.child, event)],
      };
    case 'child-ended':
      return { ...now, children: without(now.children, event.child) };
    case 'plan':
      return { ...now, plan: event.items };
    case 'request':
      return { ...now, requests: [...without(now.requests, event.request.id), event.request] };
    case 'decision':
      return { ...now, requests: without(now.requests, event.request.id) };
    case 'request-closed':
      return { ...now, requests: without(now.requests, event.request) };
    default:
      return now;
  }
}

export function isUnderWay({ phase }: Progress): boolean {
  return phase === 'working' || phase === 'paused';
}

export function checkTitle(event: Event<'check-started' | 'check-ended'>): string {
  return `${checkName(event)}: ${event.command}`;
}

function extend(draft: Draft | undefined, { attempt, kind, text }: Event<'delta'>): Draft {
  const same = draft?.attempt === attempt ? draft : { attempt, thinking: '', text: '' };
  return { ...same, [kind]: same[kind] + text };
}

function newCall(id: string, title: string, { time }: SessionEvent): Call {
  return { id, title, since: time, output: '' };
}

function appendOutput(call: Call, { text }: Event<'output'>): Call {
  return { ...call, output: (call.output + text).slice(-OUTPUT_KEPT) };
}

function without<Item extends { id: string }>(items: Item[], id: string): Item[] {
  return items.filter((item) => item.id !== id);
}
