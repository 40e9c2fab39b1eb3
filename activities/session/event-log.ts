import { randomUUID } from 'node:crypto';
import type { EventBody, SessionEvent } from '../../workflows/protocol/events.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';
import { EVENTS } from '../store/sessions.ts';
import type { Store } from '../store/store.ts';
import { sha256 } from '../system/hash.ts';

const BATCH_MS = 25;
/** Past this, a command's live output is dropped. Its result still has the head and the tail. */
const LIVE_OUTPUT_LIMIT = 256 * 1024;

type Live = Extract<EventBody, { type: 'delta' | 'output' }>;

/** Writes one piece of work's events to its session's log, in order and in batches. */
export class EventLog {
  private batch: SessionEvent[] = [];
  private timer?: NodeJS.Timeout;
  private written = Promise.resolve();
  private outputLength = 0;

  constructor(
    private readonly store: Store,
    private readonly session: SessionRef,
    private readonly key: string,
  ) {}

  /** `name` tells the event from the work's others, so that readers can drop a retry's repeat of it. */
  add(event: EventBody, name: string = event.type): void {
    this.push(event, `${this.key}-${name}`);
  }

  note(text: string, level: 'info' | 'warning' = 'info'): void {
    this.add({ type: 'note', level, text }, sha256(text).slice(0, 8));
  }

  stream(event: Live): void {
    if (event.type === 'output' && (this.outputLength += event.text.length) > LIVE_OUTPUT_LIMIT) return;
    const last = this.batch.at(-1);
    if (last && continues(last, event)) last.text += event.text;
    else this.push(event, randomUUID());
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const events = this.batch.splice(0);
    const append = (): Promise<void> => this.store.append(EVENTS, this.session.uuid, events, { sync: false });
    // The log is for people. A store that cannot take it fails the work where that matters, at its outcome.
    return (this.written = this.written.then(append).catch(() => undefined));
  }

  private push(event: EventBody, id: string): void {
    this.batch.push({ ...event, id, time: new Date().toISOString(), session: this.session.id });
    this.timer ??= setTimeout(() => void this.flush(), BATCH_MS);
  }
}

function continues(last: SessionEvent, next: Live): last is SessionEvent & Live {
  if (next.type === 'output') return last.type === 'output' && last.call === next.call;
  return last.type === 'delta' && last.attempt === next.attempt && last.kind === next.kind;
}
