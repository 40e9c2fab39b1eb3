import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { baselineMoment } from '../../../workflows/protocol/proof.ts';
import type { ForkOrigin, Request } from '../../../workflows/protocol/status.ts';
import { checkName } from '../../client/unit-wording.ts';

/** A tool call or a check, from its start to its end. */
export interface Call {
  type: 'call';
  id: string;
  summary: string;
  outcome: 'open' | 'passed' | 'failed';
  text: string;
  diff?: string;
}

/** A request, with what became of it. */
export interface Exchange {
  type: 'exchange';
  id: string;
  request: Request;
  decision?: SessionEvent & { type: 'decision' };
}

/** Where a fork parts from its source. */
interface Parting {
  type: 'fork';
  id: string;
  origin: ForkOrigin;
}

export type Entry = Call | Exchange | Parting | SessionEvent;

/** Other parts of the page show these. */
const NOT_ENTRIES: SessionEvent['type'][] = [
  'output',
  'checkpoint',
  'plan',
  'request-closed',
  'units-listed',
];

export interface Point {
  step: number;
  /** The cost of the replies so far. */
  usd: number;
  contextTokens: number;
}

/** Folds events into what the page shows. An entry is replaced, never changed, so it is drawn only when new. */
export class Log {
  readonly entries: Entry[] = [];
  readonly points: Point[] = [];
  /** The reply that is streaming. */
  draft?: { attempt: string; text: string; thinking: string };
  lastId?: string;
  /** Where the entries stand that a later event replaces. */
  readonly #places = new Map<string, number>();

  constructor(origin?: ForkOrigin, inherited: SessionEvent[] = []) {
    for (const event of inherited) this.#fold(event);
    // A fork's spend starts afresh.
    this.points.length = 0;
    if (origin) this.entries.push({ type: 'fork', id: 'fork', origin });
  }

  add(event: SessionEvent): void {
    this.lastId = event.id;
    this.#fold(event);
  }

  #fold(event: SessionEvent): void {
    switch (event.type) {
      case 'delta':
        if (this.draft?.attempt !== event.attempt)
          this.draft = { attempt: event.attempt, text: '', thinking: '' };
        this.draft[event.kind] += event.text;
        return;
      case 'tool-started':
        return this.#update(event.call, { summary: event.whole ?? event.summary });
      case 'check-started':
        return this.#update(event.call, { summary: `${checkName(event)}: ${event.command}` });
      case 'request':
        return this.#put({ type: 'exchange', id: keyOf(event.request), request: event.request });
      case 'decision': {
        const id = keyOf(event.request);
        // The decision has only the start of the request's detail.
        const { request } = this.#find<Exchange>(id) ?? event;
        return this.#put({ type: 'exchange', id, request, decision: event });
      }
      case 'tool-ended': {
        const { whole: summary = event.summary, text, diff, isError } = event;
        return this.#update(event.call, { summary, text, diff, outcome: isError ? 'failed' : 'passed' });
      }
      case 'check-ended': {
        const summary = `${checkName(event)}${event.baseline ? `, ${baselineMoment(event)}` : ''}: ${event.command}`;
        return this.#update(event.call, {
          summary,
          text: event.text,
          outcome: event.passed ? 'passed' : 'failed',
        });
      }
      default:
        return this.#keep(event);
    }
  }

  #keep(event: SessionEvent): void {
    if (event.type === 'reply') {
      const usd = (this.points.at(-1)?.usd ?? 0) + (event.usd ?? 0);
      this.points.push({ step: event.step, usd, contextTokens: event.contextTokens });
    }
    if (['reply', 'retry', 'rewound', 'ended'].includes(event.type)) this.draft = undefined;
    // Each wake starts the session again, with its first task.
    const isRepeat =
      event.type === 'ended'
        ? event.isRepeat
        : event.type === 'started' && this.entries.some(({ type }) => type === 'started');
    const isEmpty = event.type === 'reply' && !(event.text + event.thinking).trim();
    // A unit's moves say, by its name, what its session's start and end do. The check of a landing names its units.
    const isToldElsewhere =
      ('isUnit' in event && event.isUnit) || (event.type === 'units' && event.state === 'landing');
    if (!isRepeat && !isEmpty && !isToldElsewhere && !NOT_ENTRIES.includes(event.type))
      this.entries.push(event);
  }

  #update(id: string, fields: Partial<Call>): void {
    const earlier = this.#find<Call>(id) ?? { type: 'call', id, summary: '', outcome: 'open', text: '' };
    this.#put({ ...earlier, ...fields });
  }

  #put(entry: Call | Exchange): void {
    const at = this.#places.get(entry.id) ?? this.entries.length;
    this.entries[at] = entry;
    this.#places.set(entry.id, at);
  }

  #find<T extends Call | Exchange>(id: string): T | undefined {
    return this.entries[this.#places.get(id) ?? -1] as T | undefined;
  }
}

function keyOf({ session, id }: Request): string {
  return `request ${session} ${id}`;
}
