// Joins keys and a conversation to the display. What is shown, and what a key means, is decided elsewhere.
import { messageOf } from '../../activities/system/errors.ts';
import type { Mode } from '../../workflows/protocol/options.ts';
import type { Request, Status } from '../../workflows/protocol/status.ts';
import { type Text, dim } from '../cli/text.ts';
import { COMMANDS, type Command, findCommand } from '../conversation/commands.ts';
import { type Conversation, MODE_IS_FIXED } from '../conversation/conversation.ts';
import { Asking } from './asking.ts';
import { type Sources, mentionAtCursor } from './completion.ts';
import { type Composer, type Intent, menuOf, press } from './composer.ts';
import { Display } from './display.tsx';
import { FileFinder } from './file-finder.ts';
import { type Frame, type Scene, frameOf } from './frame.ts';
import { NO_INPUT, withText, textOf } from './input.ts';
import { type Key, readKeys } from './keys.ts';
import { ModeSwitch } from './mode-switch.ts';
import { SessionView } from './session-view.ts';
import { Shell } from './shell.ts';
import { warningView } from './views/entry.ts';
import { helpView } from './views/help.ts';
import { SPINNER_MS } from './views/live.ts';

type PendingAction = NonNullable<Scene['pending']>;

export class Terminal {
  readonly #display = new Display();
  readonly #asking = new Asking(this.#display);
  readonly #view: SessionView;
  readonly #files: FileFinder;
  readonly #shell: Shell;
  readonly #mode: ModeSwitch;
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
  readonly #sources: Sources = { commands: this.#commands, findPaths: (query) => this.#files.find(query) };
  #composer: Composer = { input: NO_INPUT, selected: 0 };
  readonly #pending = new Map<PendingAction, Promise<void>>();
  #isDrawDue = false;
  /** Set while keys are read in raw mode. Nothing is drawn without it, since typing would be echoed into the frame. */
  #releaseKeys?: () => void;

  constructor(private readonly conversation: Conversation) {
    this.#view = new SessionView(conversation, this.#display, () => this.#takeNews());
    this.#files = new FileFinder(conversation);
    this.#shell = new Shell(conversation);
    this.#mode = new ModeSwitch(conversation, (work) => this.#runAction({ label: 'Switching mode' }, work));
  }

  /** Returns when the person leaves. `message` is sent first, and `mode` is that of a session yet to start. */
  async run({ message, mode }: { message?: string; mode?: Mode } = {}): Promise<void> {
    const { signal } = this.#left;
    const redraw = (): void => this.#redraw();
    const clock = setInterval(() => (this.#isBusy() || this.#shell.running) && this.#draw(), SPINNER_MS);
    // Ahead of Ink's own listener, which would draw the old frame at the new size.
    process.stdout.prependListener('resize', redraw);
    this.#releaseKeys = readKeys((key) => this.#press(key));
    if (mode) this.#mode.preview(mode);
    try {
      this.#display.draw(this.#frame());
      if (message) this.#submit(message);
      const left = new Promise((resolve) => signal.addEventListener('abort', resolve));
      await Promise.race([left, this.#view.watch(signal)]);
    } finally {
      this.#left.abort();
      this.#shell.running?.stop();
      this.#mode.flush();
      clearInterval(clock);
      process.stdout.off('resize', redraw);
      this.#releaseKeys();
      this.#releaseKeys = undefined;
      this.#display.close();
    }
  }

  get status(): Status | undefined {
    return this.#view.status;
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
    this.#view.warned.add(text);
    this.print(warningView(text));
  }

  #takeNews(): void {
    if (this.status) this.#mode.observe(this.status);
    this.#draw();
    // Neither a campaign nor a child can be continued, so there is nothing left to do here.
    if (this.conversation.progress.phase === 'ended' && !this.#isOwnSession()) this.#left.abort();
  }

  #press(key: Key): void {
    const request = this.#asking.noteKey(this.#request());
    const wasMentioning = mentionAtCursor(this.#composer.input);
    const situation = { sources: this.#sources, request, isCommandRunning: !!this.#shell.running };
    const [composer, intent] = press(this.#composer, key, situation);
    this.#composer = composer;
    if (!wasMentioning && mentionAtCursor(composer.input))
      void this.#files.refresh().then(() => this.#draw());
    if (intent) this.#act(intent, request);
    this.#draw();
  }

  #act(intent: Intent, request?: Request): void {
    const { conversation } = this;
    switch (intent.kind) {
      case 'submit':
        return this.#submit(intent.text, request);
      case 'run':
        return void this.#shell
          .run(intent.text)
          .catch((error: unknown) => warningView(messageOf(error)))
          .then((text) => this.print(text));
      case 'end-command':
        return this.#shell.running?.stop();
      case 'choose':
        if (!request) return;
        return this.#runAction({ label: 'Answering' }, () =>
          this.#asking.answer(request, () => conversation.answer(request, intent.choice)),
        );
      case 'switch-mode':
        if (this.#isOwnSession()) return this.#mode.cycle();
        return this.print(warningView(MODE_IS_FIXED));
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

  #isBusy(): boolean {
    return this.#pending.size > 0 || this.conversation.progress.phase === 'working';
  }

  #isOwnSession(): boolean {
    return !this.status?.units && !this.status?.parent;
  }

  #request(): Request | undefined {
    return this.status && this.#asking.pick(this.conversation.progress.requests);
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
    const { status, units, running } = this.#view;
    const { progress, session } = this.conversation;
    const [pending = session && !status ? { label: 'Loading' } : undefined] = this.#pending.keys();
    const request = this.#request();
    const scene: Scene = {
      ...{ progress, status, units, running, pending, request },
      input: this.#composer.input,
      ...menuOf(this.#composer, this.#sources),
      modes: this.#mode.modes,
      ownCommand: this.#shell.running,
      now: Date.now(),
    };
    const frame = frameOf(scene, this.#display.screen);
    if (request) this.#asking.noteShown(request, frame.overflows);
    return frame;
  }
}
