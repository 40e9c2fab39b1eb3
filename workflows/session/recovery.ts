import type { Flaw } from '../protocol/activities.ts';
import { WAITING_FOR_KEY, type ModelFaultClass } from '../protocol/faults.ts';

// What to do about a model call that went wrong: fix it quietly, back off and retry, or ask a person.

export type Fault = ModelFaultClass | Flaw | 'full' | 'no-gain';

/** Counts the repairs of one class of fault, so that none is repeated for ever. */
export interface Breaker {
  tries: number;
  /** The sum of the back-offs. Unlike the clock, it does not run on while the host sleeps. */
  waitedMs: number;
  lastAt: number;
}

export type Breakers = Partial<Record<Fault, Breaker>>;

export type Remedy =
  | { kind: 'retry'; delayMs: number }
  | { kind: 'tell'; text: string }
  | { kind: 'compact' }
  /** Start a new chain, without the thinking blocks and images that the API refused. */
  | { kind: 'restart' }
  | { kind: 'park'; tried?: string };

interface Policy {
  label: string;
  /** How often the remedy is tried before the breaker trips. */
  tries: number;
  /** How long it backs off in all before the breaker trips. */
  patienceMs?: number;
  fix: Exclude<Remedy, { kind: 'retry' | 'park' }> | 'back off' | 'again' | 'never';
}

const COOL_DOWN_MS = 30 * 60_000;
const PATIENCE_MS = 12 * 3_600_000;
const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 5 * 60_000;

const tell = (text: string): Policy['fix'] => ({ kind: 'tell', text });

const POLICIES: Record<Fault, Policy> = {
  'rate-limit': { label: 'rate limited', tries: Infinity, fix: 'back off' },
  outage: { label: 'the model is unavailable', tries: Infinity, fix: 'back off' },
  stream: { label: 'the reply broke off', tries: 8, fix: 'back off' },
  'no-key': { label: WAITING_FOR_KEY, tries: Infinity, patienceMs: Infinity, fix: 'back off' },
  credentials: { label: 'the key is missing or was refused', tries: 0, fix: 'never' },
  billing: { label: 'the account cannot pay', tries: 0, fix: 'never' },
  rejected: { label: 'the API refused the request', tries: 0, fix: 'never' },
  chain: {
    label: 'the API refused an earlier part of the conversation',
    tries: 1,
    fix: { kind: 'restart' },
  },
  overflow: { label: 'the conversation is too long for the model', tries: 1, fix: { kind: 'compact' } },
  window: { label: 'the reply did not fit in the window', tries: 2, fix: { kind: 'compact' } },
  full: { label: 'compaction does not make enough room', tries: 2, fix: { kind: 'compact' } },
  'no-gain': { label: 'compaction does not shorten the conversation', tries: 2, fix: { kind: 'compact' } },
  paused: { label: 'the model keeps pausing its turn', tries: 20, fix: 'again' },
  blank: {
    label: 'the model gives empty replies',
    tries: 3,
    fix: tell('Your reply was empty. Go on with the task, or say that it is finished and what you did.'),
  },
  'cut-off': {
    label: 'replies keep hitting the output limit',
    tries: 3,
    fix: tell(
      'Your reply hit the output limit and was cut off, so none of its tool calls ran. Go on in smaller pieces: write a large file in parts, and make fewer calls at a time.',
    ),
  },
  malformed: {
    label: "the model's tool calls do not fit their schemas",
    tries: 3,
    fix: tell('Your tool calls did not fit their schemas, so none of them ran. Make them again.'),
  },
  refusal: {
    label: 'the model refuses to go on',
    tries: 1,
    fix: tell(
      'Your last reply ended in a refusal. Go on with what you can do of the task, or say why you cannot.',
    ),
  },
};

export function labelOf(fault: Fault): string {
  return POLICIES[fault].label;
}

/** The remedy for one more fault of a class, and its breaker afterwards. */
export function recover(
  fault: Fault,
  earlier: Breaker | undefined,
  now: number,
  retryAfterMs = 0,
): { remedy: Remedy; breaker: Breaker } {
  const { tries, fix, patienceMs = PATIENCE_MS } = POLICIES[fault];
  // A back-off is itself the cool-down of an outage, and a host that slept must not forget a day of them.
  const cooled = earlier && fix !== 'back off' && now - earlier.lastAt > COOL_DOWN_MS;
  const past = earlier && !cooled ? earlier : { tries: 0, waitedMs: 0 };
  const breaker = { tries: past.tries + 1, waitedMs: past.waitedMs, lastAt: now };

  if (fix === 'never') return { breaker, remedy: { kind: 'park' } };
  if (past.tries >= tries || past.waitedMs >= patienceMs) {
    return { breaker, remedy: { kind: 'park', tried: describeTries(fix, past) } };
  }
  if (fix === 'again') return { breaker, remedy: { kind: 'retry', delayMs: 0 } };
  if (fix !== 'back off') return { breaker, remedy: fix };
  const delayMs = Math.max(retryAfterMs, Math.min(FIRST_DELAY_MS * 2 ** past.tries, LONGEST_DELAY_MS));
  return { breaker: { ...breaker, waitedMs: past.waitedMs + delayMs }, remedy: { kind: 'retry', delayMs } };
}

function describeTries(
  fix: Exclude<Policy['fix'], 'never'>,
  { tries, waitedMs }: Omit<Breaker, 'lastAt'>,
): string {
  const times = tries === 1 ? 'once' : `${tries} times`;
  if (fix === 'back off') return `retried ${times} over ${Math.ceil(waitedMs / 60_000)} min`;
  if (fix === 'again') return `let it go on ${times}`;
  const verbs = { tell: 'told the model', compact: 'compacted', restart: 'started a new chain' };
  return `${verbs[fix.kind]} ${times}`;
}
