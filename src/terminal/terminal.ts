// Joins keys and a conversation to the display. What is shown, and what a key means, is decided elsewhere.
import { messageOf } from '../../activities/system/errors.ts';
import type { Request, Status } from '../../workflows/protocol/status.ts';
import { type Text, belay, dim } from '../cli/text.ts';
import type { RunningCommand } from '../client/commands.ts';
import type { Unit } from '../client/units.ts';
import { COMMANDS, type Command, findCommand } from '../conversation/commands.ts';
import type { Conversation } from '../conversation/conversation.ts';
import type { Watcher } from '../conversation/follow.ts';
import { type Composer, type Intent, menuFor, press } from './composer.ts';
import { Display } from './display.tsx';
import { type Frame, type Scene, frameOf } from './frame.ts';
import { NO_INPUT, withText, textOf } from './input.ts';
import { type Key, readKeys } from './keys.ts';
import { entryOf, warningView } from './views/entry.ts';
import { helpView } from './views/help.ts';
import { SPINNER_MS, askedView } from './views/live.ts';

/** A key pressed sooner than this after a request appeared was not meant for it. */
const READING_MS = 300;
/** After this long without a key, a request rings the bell. */
const AWAY_MS = 30_000;
const UNITS_EVERY_MS = 1000;

type PendingAction = NonNullable<Scene['pending']>;

export class Terminal {
  status?: Status;
  readonly #display = new Display();
  readonly #left = new AbortController();
  readonly #commands: Command[] = [
    ...COMMANDS,
    {
      name: 'help',
      description: 'list keys and commands',
      run: () => Promise.resolve(helpView(this.#commands)),
    },
    {
      name: 'quit',
      description: 'leave; the session goes on',
      run: () => Promise.resolve(void this.#left.abort()),
    },
  ];
  #composer: Composer = { input: NO_INPUT, selected: 0 };
  readonly #pending = new Map<PendingAction, Promise<void>>();
  #units: Unit[] = [];
  #running: RunningCommand[] = [];
  #counted?: Status;
  #asking?: { id: string; shownAt: number; isPrinted?: boolean };
  /** Requests that were answered here, and that the log has not closed yet. */
  readonly #answered = new Set<string>();
  readonly #warned = new Set<string>();
  #pressedAt = Date.now();
  #isDrawDue = false;
  /** Set while keys are read in raw mode. Nothing is drawn without it, since typing would be echoed into the frame. */
  #releaseKeys?: () => void;

  constructor(private readonly conversation: Conversation) {}

  /** Returns when the person leaves. `message` is sent as if they had typed it. */
  async run(message?: string): Promise<void> {
    const { signal } = this.#left;
    const redraw = (): void => this.#redraw();
    const clock = setInterval(() => this.#isBusy() && this.#draw(), SPINNER_MS);
    const unitTimer = setInterval(() => void this.#countUnits(), UNITS_EVERY_MS);
    // Ahead of Ink's own listener, which would draw the old frame at the new size.
    process.stdout.prependListener('resize', redraw);
    this.#releaseKeys = readKeys((key) => this.#press(key));
    try {
      this.#display.draw(this.#frame());
      if (message) this.#submit(message);
      const left = new Promise((resolve) => signal.addEventListener('abort', resolve));
      await Promise.race([left, this.conversation.watch(this.#watcher(), signal)]);
    } finally {
      this.#left.abort();
      clearInterval(clock);
      clearInterval(unitTimer);
      process.stdout.off('resize', redraw);
      this.#releaseKeys();
      this.#releaseKeys = undefined;
      this.#display.close();
    }
  }

  /** Messages and answers that were still being sent when the person left. */
  get unfinished(): Promise<void>[] {
    return [...this.#pending.values()];
  }

  offer(commands: Command[]): void {
    const isFree = ({ name }: Command): boolean => this.#commands.every((own) => own.name !== name);
    this.#commands.push(...commands.filter(isFree));
  }

  print(text: Text): void {
    this.#display.add(() => text);
    this.#draw();
  }

  warn(text: string): void {
    this.#warned.add(text);
    this.print(warningView(text));
  }

  #watcher(): Watcher {
    const { context } = this.conversation;
    let hasNewEvents = false;
    return {
      event: (event, before) => {
        hasNewEvents = true;
        // The log repeats what the client said as it started the session.
        if (event.type === 'note' && this.#warned.has(event.text)) return;
        const entry = entryOf(event, before, context.by);
        if (entry) this.#display.add(entry);
        if (!this.status) this.#display.skipAhead(() => [dim('… Earlier: '), belay('log', event.session)]);
      },
      caughtUp: (progress, status, running) => {
        if (JSON.stringify(running) !== JSON.stringify(this.#running)) this.#draw();
        this.#running = running;
        if (!hasNewEvents && JSON.stringify(status) === JSON.stringify(this.status)) return;
        this.status = status;
        this.#draw();
        hasNewEvents = false;
        // Neither a campaign nor a child can be continued, so there is nothing left to do here.
        if (progress.phase === 'ended' && (status.units || status.parent)) this.#left.abort();
      },
    };
  }

  #press(key: Key): void {
    this.#pressedAt = Date.now();
    const request = this.#seenRequest();
    const [composer, intent] = press(this.#composer, key, this.#commands, request);
    this.#composer = composer;
    if (intent) this.#act(intent, request);
    this.#draw();
  }

  #act(intent: Intent, request?: Request): void {
    const { conversation } = this;
    switch (intent.kind) {
      case 'submit':
        return this.#submit(intent.text, request);
      case 'choose':
        return request && this.#answer(request, () => conversation.answer(request, intent.choice));
      case 'interrupt':
        if (this.#isBusy() && !this.status?.units)
          this.#runAction({ label: 'Interrupting' }, () => conversation.interrupt());
        return;
      case 'redraw':
        return this.#redraw();
      case 'suspend':
        return this.#suspend();
      case 'leave':
        return this.#left.abort();
    }
  }

  #submit(line: string, request?: Request): void {
    const { conversation } = this;
    const label = conversation.session ? 'Sending' : 'Starting';
    const pending: PendingAction = { label };
    this.#runAction(pending, async () => {
      try {
        const { command, rest = '' } = findCommand(line, this.#commands) ?? {};
        if (command?.run) {
          pending.label = `/${command.name}`;
          const result = await command.run(conversation, rest);
          return result ? this.print(['\n', dim(`> ${line}`), '\n', result]) : undefined;
        }
        pending.message = line;
        await conversation.say(line.trim(), request);
      } catch (error) {
        // What was typed is not lost. If the input is in use, Up brings it back.
        const { input } = this.#composer;
        if (textOf(input) === '') this.#composer = { input: withText(input, line), selected: 0 };
        throw error;
      }
    });
  }

  #answer({ id }: Request, send: () => Promise<void>): void {
    this.#answered.add(id);
    this.#runAction({ label: 'Answering' }, () =>
      send().catch((error: unknown) => {
        this.#answered.delete(id);
        throw error;
      }),
    );
  }

  #runAction(pending: PendingAction, work: () => Promise<void>): void {
    const done = work().finally(() => {
      this.#pending.delete(pending);
      this.#draw();
    });
    this.#pending.set(pending, done);
    done.catch((error: unknown) => this.print(warningView(messageOf(error))));
    this.#draw();
  }

  #suspend(): void {
    this.#releaseKeys?.();
    this.#display.close();
    // The call returns when the shell continues this process.
    process.kill(process.pid, 'SIGTSTP');
    this.#releaseKeys = readKeys((key) => this.#press(key));
  }

  /** Listing units reads the whole log, so it is done only when the status has changed. */
  async #countUnits(): Promise<void> {
    const { session } = this.conversation;
    if (!session || !this.status?.units || this.status === this.#counted) return;
    this.#counted = this.status;
    // The table may lag. What keeps the store from being read is reported by the watcher.
    this.#units = await session.units().catch(() => this.#units);
    this.#draw();
  }

  #isBusy(): boolean {
    return this.#pending.size > 0 || this.conversation.progress.phase === 'working';
  }

  #request(): Request | undefined {
    return this.status && this.conversation.progress.requests.find(({ id }) => !this.#answered.has(id));
  }

  /** The open request, once the person can have read it. */
  #seenRequest(): Request | undefined {
    const request = this.#request();
    const isSeen =
      this.#asking && this.#asking.id === request?.id && Date.now() - this.#asking.shownAt >= READING_MS;
    return isSeen ? request : undefined;
  }

  /** Draws once for all that happens in one turn of the event loop. */
  #draw(): void {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    setImmediate(() => {
      this.#isDrawDue = false;
      const isCatchingUp = this.conversation.progress.phase !== 'new' && !this.status;
      if (this.#releaseKeys && !isCatchingUp) this.#display.draw(this.#frame());
    });
  }

  #redraw(): void {
    this.#display.redraw(this.#frame());
    // At the new size, a request may have to move to the transcript.
    this.#draw();
  }

  #frame(): Frame {
    const { input, selected } = this.#composer;
    const menu = menuFor(input, this.#commands);
    const request = this.#request();
    const { progress, session } = this.conversation;
    const [pending = session && !this.status ? { label: 'Loading' } : undefined] = this.#pending.keys();
    const scene = {
      progress,
      status: this.status,
      units: this.#units,
      running: this.#running,
      input,
      menu,
      selected: menu[selected],
    };
    const frame = frameOf({ ...scene, pending, request, now: Date.now() }, this.#display.screen);
    if (request) this.#noteShown(request, frame);
    return frame;
  }

  #noteShown(request: Request, { overflows }: Frame): void {
    if (this.#asking?.id !== request.id) {
      this.#asking = { id: request.id, shownAt: Date.now() };
      if (Date.now() - this.#pressedAt > AWAY_MS) this.#display.ring();
    }
    if (!overflows || this.#asking.isPrinted) return;
    this.#asking.isPrinted = true;
    this.#display.add(() => ['\n', askedView(request)]);
  }
}
