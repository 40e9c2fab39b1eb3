import type { Status } from '../../workflows/protocol/status.ts';
import { belay, dim } from '../cli/text.ts';
import type { RunningCommand } from '../client/commands.ts';
import type { Unit } from '../client/units.ts';
import type { Conversation } from '../conversation/conversation.ts';
import type { Watcher } from '../conversation/follow.ts';
import type { Display } from './display.tsx';
import { entryOf } from './views/entry.ts';

const UNITS_EVERY_MS = 1000;

/** Follows the session: writes its events to the transcript, and keeps what the frame shows of it. */
export class SessionView {
  status?: Status;
  units: Unit[] = [];
  running: RunningCommand[] = [];
  /** What the client has said already. The log repeats what it said as it started the session. */
  readonly warned = new Set<string>();
  #counted?: Status;

  constructor(
    private readonly conversation: Conversation,
    private readonly display: Display,
    private readonly onChange: () => void,
  ) {}

  async watch(signal: AbortSignal): Promise<void> {
    const timer = setInterval(() => void this.#countUnits(), UNITS_EVERY_MS);
    signal.addEventListener('abort', () => clearInterval(timer));
    await this.conversation.watch(this.#watcher(), signal);
  }

  #watcher(): Watcher {
    const { conversation, display } = this;
    let hasNewEvents = false;
    return {
      event: (event, before) => {
        hasNewEvents = true;
        if (event.type === 'note' && this.warned.has(event.text)) return;
        const entry = entryOf(event, before, conversation.context.by);
        if (entry) display.add(entry);
        if (!this.status) display.skipAhead(() => [dim('… Earlier: '), belay('log', event.session)]);
      },
      caughtUp: (_, status, running) => {
        const isNewStatus = hasNewEvents || JSON.stringify(status) !== JSON.stringify(this.status);
        if (!isNewStatus && JSON.stringify(running) === JSON.stringify(this.running)) return;
        if (isNewStatus) this.status = status;
        this.running = running;
        hasNewEvents = false;
        this.onChange();
      },
    };
  }

  /** Listing units reads the whole log, so it is done only when the status has changed. */
  async #countUnits(): Promise<void> {
    const { session } = this.conversation;
    if (!session || !this.status?.units || this.status === this.#counted) return;
    this.#counted = this.status;
    // The table may lag. What keeps the store from being read is reported by the watcher.
    this.units = await session.units().catch(() => this.units);
    this.onChange();
  }
}
