import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { baselineMoment } from '../../../workflows/protocol/proof.ts';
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

export type Entry = Call | SessionEvent;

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
  readonly #calls = new Map<string, number>();

  add(event: SessionEvent): void {
    this.lastId = event.id;
    switch (event.type) {
      case 'delta':
        if (this.draft?.attempt !== event.attempt)
          this.draft = { attempt: event.attempt, text: '', thinking: '' };
        this.draft[event.kind] += event.text;
        return;
      case 'tool-started':
        return this.#update(event.call, { summary: event.summary });
      case 'check-started':
        return this.#update(event.call, { summary: `${checkName(event)}: ${event.command}` });
      case 'output':
        // The status has the last lines of what is running.
        return;
      case 'tool-ended': {
        const { summary, text, diff, isError } = event;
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
    this.entries.push(event);
  }

  #update(id: string, fields: Partial<Call>): void {
    const at = this.#calls.get(id) ?? this.entries.length;
    const earlier = this.#find(id) ?? { type: 'call', id, summary: '', outcome: 'open', text: '' };
    this.entries[at] = { ...earlier, ...fields };
    this.#calls.set(id, at);
  }

  #find(id: string): Call | undefined {
    const entry = this.entries[this.#calls.get(id) ?? -1];
    return entry?.type === 'call' ? entry : undefined;
  }
}
