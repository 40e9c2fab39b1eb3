import type { Mode } from '../../workflows/protocol/options.ts';
import { type Status, hasEnded } from '../../workflows/protocol/status.ts';
import type { Conversation } from '../conversation/conversation.ts';

const NEXT: Record<Mode, Mode> = { ask: 'auto', auto: 'plan', plan: 'ask' };
/** The way from `ask` to `plan` leads through `auto`, which the session must not get in passing. */
const SETTLE_MS = 700;

export interface Modes {
  now: Mode;
  /** What the person has chosen, until the session is in it. */
  next?: Mode;
}

/** Shift-Tab. */
export class ModeSwitch {
  #now?: Mode;
  #next?: Mode;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly conversation: Conversation,
    /** Runs what has to reach the session. */
    private readonly send: (work: () => Promise<void>) => void,
  ) {}

  /** Before a session, and between its tasks, nothing runs in the old mode, so the choice is shown as made. */
  get modes(): Modes | undefined {
    const [now, next] = [this.#now, this.#next];
    const { phase } = this.conversation.progress;
    if (next && (phase === 'new' || phase === 'ended')) return { now: next };
    return now && { now, next: next === now ? undefined : next };
  }

  /** The mode in which the first message would start a session. */
  preview(mode: Mode): void {
    this.#now = mode;
  }

  observe({ mode, state }: Status): void {
    this.#now = mode;
    if (!this.conversation.unsentMode && (mode === this.#next || hasEnded(state))) this.#next = undefined;
  }

  cycle(): void {
    const from = this.#next ?? this.#now;
    if (!from) return;
    this.#next = NEXT[from];
    this.conversation.chooseMode(this.#next);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), SETTLE_MS);
  }

  /** Sends a choice that is still settling. */
  flush(): void {
    clearTimeout(this.#timer);
    if (this.#timer) this.send(() => this.conversation.sendMode());
    this.#timer = undefined;
  }
}
