import { LRUCache } from 'lru-cache';
import type { Keyed } from '../../workflows/protocol/activities.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';
import { ifDamaged } from '../store/store.ts';
import { untilGivenUp } from '../system/give-up.ts';
import { EventLog } from './event-log.ts';
import { readSpec, type Spec } from './spec.ts';
import type { Services, Work } from './work.ts';

const TICK_MS = 500;
/** The mark for work that a halt has not ended in time. */
const GIVE_UP = 'give up';

interface Flight {
  outcome: Promise<unknown>;
  halt: AbortController;
}

type Timed<T> = T & { awakeMs: number };

/** The value that `produce` gave the first time that it succeeded under `key`. */
export async function recorded<T>(
  { store, session }: Pick<Work, 'store' | 'session'>,
  key: string,
  produce: () => Promise<T>,
  isFinal: (value: T) => boolean = () => true,
): Promise<T> {
  const table = `outcomes/${session.uuid}`;
  const earlier = await store.get<T>(table, key).catch(async (error: unknown) => {
    ifDamaged(error);
    await store.delete(table, key);
  });
  if (earlier !== undefined) return earlier;
  const value = await produce();
  return isFinal(value) ? store.putIfAbsent(table, key, value) : value;
}

/** Does work once for each key, however often it is asked for. */
export class Once {
  private readonly flights = new Map<string, Flight>();
  private readonly specs: LRUCache<string, Spec>;

  constructor(private readonly services: Services) {
    this.specs = new LRUCache({ max: 200, fetchMethod: (hash) => readSpec(services.store, hash) });
  }

  /** An outcome that `isFinal` rejects is not recorded: its key is to be tried again, or can be without harm. */
  keyed<Input extends Keyed, Outcome extends object>(
    perform: (work: Work, input: Input) => Promise<Outcome>,
    isFinal?: (outcome: Outcome, input: Input) => boolean,
  ): (input: Input) => Promise<Timed<Outcome>> {
    return (input) => {
      const { key, session } = input;
      let flight = this.flights.get(key);
      if (!flight) {
        const halt = new AbortController();
        const produce = (): Promise<Timed<Outcome>> => this.run(input, halt, perform);
        const outcome = recorded(
          { store: this.services.store, session },
          key,
          produce,
          (value) => isFinal?.(value, input) ?? true,
        );
        flight = { halt, outcome: outcome.finally(() => this.flights.delete(key)) };
        this.flights.set(key, flight);
      }
      return flight.outcome as Promise<Timed<Outcome>>;
    };
  }

  /** The mark in the store reaches another worker, and an attempt that has yet to start. */
  async halt(session: SessionRef, keys: string[], giveUp = false): Promise<void> {
    const mark = giveUp ? GIVE_UP : true;
    const abort = (): void => keys.forEach((key) => this.flights.get(key)?.halt.abort());
    abort();
    await Promise.all(keys.map((key) => this.services.store.put(haltsOf(session), key, mark)));
    abort();
  }

  private async run<Input extends Keyed, Outcome extends object>(
    input: Input,
    halt: AbortController,
    perform: (work: Work, input: Input) => Promise<Outcome>,
  ): Promise<Timed<Outcome>> {
    const { key, session } = input;
    const { store } = this.services;
    const giveUp = new AbortController();
    const checkHalt = async (): Promise<void> => {
      const mark = await store.get(haltsOf(session), key);
      if (mark) halt.abort();
      if (mark === GIVE_UP) giveUp.abort();
    };
    const clock = new AwakeClock();
    const ticker = setInterval(() => {
      clock.read();
      checkHalt().catch(() => undefined); // The next tick asks again.
    }, TICK_MS);
    const log = new EventLog(store, session, key);
    try {
      const [spec] = await Promise.all([this.specs.forceFetch(session.spec), checkHalt()]);
      const work = { ...this.services, session, key, spec, signal: halt.signal, log };
      const outcome = await untilGivenUp(giveUp.signal, () => perform(work, input));
      return { ...outcome, awakeMs: clock.read() };
    } finally {
      clearInterval(ticker);
      // A session that is continued asks for this key again.
      if (giveUp.signal.aborted) await store.delete(haltsOf(session), key);
      await log.flush();
    }
  }
}

function haltsOf({ uuid }: SessionRef): string {
  return `halts/${uuid}`;
}

/** Must be read every tick. A much longer gap means that the host slept, and is left out. */
class AwakeClock {
  private last = performance.now();
  private total = 0;

  read(): number {
    const now = performance.now();
    this.total += Math.min(now - this.last, 3 * TICK_MS);
    this.last = now;
    return Math.round(this.total);
  }
}
