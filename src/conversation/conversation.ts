import { resolve } from 'node:path';
import { UsageError } from '../../activities/system/errors.ts';
import { locateRepo } from '../../activities/workspace/repo.ts';
import {
  type Budget,
  type Mode,
  type SessionOptions,
  sessionOptions,
  withImpliedMode,
} from '../../workflows/protocol/options.ts';
import { type Request, type Status, TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import type { Context } from '../client/context.ts';
import { Session } from '../client/session.ts';
import type { StartOptions } from '../client/start.ts';
import { knownRecord } from '../client/watch.ts';
import { loadSettings } from '../config/load.ts';
import { type Answer, meaningOfWords } from './choices.ts';
import { type Watcher, follow } from './follow.ts';
import { NO_PROGRESS, type Progress, isUnderWay } from './progress.ts';

/** In a conversation a person is present, so work in their checkout and ask before each change. */
const DEFAULTS = { inPlace: true, mode: 'ask' } satisfies SessionOptions;

const PARAGRAPH = '\n\n';

export const MODE_IS_FIXED = 'A campaign, a unit or a subagent keeps the mode that it began in.';

export type Options = Omit<StartOptions, 'task'>;

/**
 * A person's exchange with one session, as the terminal and editors hold it. The first message starts the
 * session, and one that comes after a finished task continues it.
 */
export class Conversation {
  session?: Session;
  progress: Progress = NO_PROGRESS;
  /** The mode that the person has chosen, and that the session has not been told of. */
  unsentMode?: Mode;
  /** What goes to the model with the next message, oldest first. */
  readonly #attachments: string[] = [];
  readonly #joined: Promise<Session>;
  #onJoined!: (session: Session) => void;
  #queue: Promise<unknown> = Promise.resolve();
  /** Commands such as /budget for an ended session. They are sent once a message has continued it. */
  #deferred: ((session: Session) => Promise<void>)[] = [];

  constructor(
    readonly context: Context,
    /** For the session that the first message starts. */
    readonly options: Options,
  ) {
    this.#joined = new Promise((resolve) => (this.#onJoined = resolve));
  }

  join(id: string): void {
    this.session = new Session(this.context, id);
    this.#onJoined(this.session);
  }

  /** Tells `watcher` of the session, once there is one, until `signal` aborts. */
  async watch(watcher: Watcher, signal: AbortSignal): Promise<void> {
    const { id } = await this.#joined;
    const event: Watcher['event'] = (event, before, after) =>
      watcher.event(event, before, (this.progress = after));
    await follow(this.context, id, { event, caughtUp: watcher.caughtUp.bind(watcher) }, signal);
  }

  /** Starts, steers or continues the session or, given the request that the person has seen, answers that. */
  say(text: string, request?: Request): Promise<void> {
    const decision = request && meaningOfWords(request).decision;
    if (decision) return this.answer(request, { decision, message: text });
    return this.#enqueue(async () => {
      const { session, unsentMode: mode } = this;
      const attached = this.#attachments.length;
      const attachment = this.#attachments.join(PARAGRAPH) || undefined;
      await (session ? session.send(text, { mode, attachment }) : this.#start(text, mode, attachment));
      this.#attachments.splice(0, attached);
      this.#markSent(mode);
      if (!session) return;
      for (const order of this.#deferred.splice(0)) {
        // A quick answer may have ended the session again.
        await order(session).catch(() => this.#deferred.push(order));
      }
    });
  }

  async answer({ id }: Request, { decision, message, remember, allEdits }: Answer): Promise<void> {
    const session = this.requireSession();
    const options = { request: id, message };
    // The calls that follow the answer must find the mode that the person sees.
    await this.sendMode();
    await (decision === 'allow'
      ? session.approve({ ...options, remember, allEdits })
      : session.deny(options));
  }

  /** Has `text` go with the next message. False if there is no room left for it. */
  attach(text: string): boolean {
    const fits = [...this.#attachments, text].join(PARAGRAPH).length <= TEXT_LIMITS.attachment;
    if (fits) this.#attachments.push(text);
    return fits;
  }

  /** It is sent by `sendMode`, or with the next message or answer. */
  chooseMode(mode: Mode): void {
    this.unsentMode = mode;
  }

  /** An ended session is not woken for this, and gets its mode with the next message. */
  sendMode(): Promise<void> {
    return this.#enqueue(async () => {
      const { session, unsentMode: mode } = this;
      if (!session || !mode || this.progress.phase === 'ended') return;
      await session.configure({ mode });
      this.#markSent(mode);
    });
  }

  interrupt(): Promise<void> {
    return this.#enqueue(async () => {
      const { session } = this;
      await session?.interrupt().catch(async (error: unknown) => {
        // If the session has ended meanwhile, there is nothing to interrupt.
        if ((await session.status()).result === null) throw error;
      });
    });
  }

  /** `later` means with the next message. */
  async setBudget(limits: Budget): Promise<'now' | 'later'> {
    if (this.session) return this.#sendOrDefer((session) => session.setBudget(limits));
    this.options.budget = { ...this.options.budget, ...limits };
    return 'later';
  }

  compact(): Promise<'now' | 'later'> {
    return this.#sendOrDefer((session) => session.compact());
  }

  /** The status as last stored, which needs no engine. */
  async stored(): Promise<Status> {
    return (await knownRecord(this.context, this.requireSession().id)).status;
  }

  /** How the session would work if it started now: by the flags, else the configuration, else the defaults. */
  async previewSettings(): Promise<{ mode: Mode; inPlace: boolean; model: string }> {
    const { repo = '.', ...rest } = this.options;
    const options = withImpliedMode(sessionOptions.strip().parse(rest));
    const { root } = await locateRepo(resolve(repo));
    const { settings } = await loadSettings({ ...this.context, repoRoot: root, options, defaults: DEFAULTS });
    return { mode: settings.mode, inPlace: settings.inPlace, model: settings.model };
  }

  async mode(): Promise<Mode> {
    return this.unsentMode ?? (this.session ? await this.stored() : await this.previewSettings()).mode;
  }

  requireSession(): Session {
    if (this.session) return this.session;
    throw new UsageError('No session has started yet. Your first message starts one.');
  }

  async #start(task: string, mode?: Mode, attachment?: string): Promise<void> {
    const { start } = await import('../client/start.ts');
    const settings = { ...this.options, ...(await this.previewSettings()), ...(mode && { mode }) };
    this.join(await start(this.context, { ...settings, task, attachment }));
  }

  /** The person may have chosen another meanwhile. */
  #markSent(mode?: Mode): void {
    if (this.unsentMode === mode) this.unsentMode = undefined;
  }

  async #sendOrDefer(order: (session: Session) => Promise<void>): Promise<'now' | 'later'> {
    const session = this.requireSession();
    if (isUnderWay(this.progress)) return order(session).then(() => 'now');
    this.#deferred.push(order);
    return 'later';
  }

  /** Keeps messages in the order in which they were typed, and behind the start of the session. */
  #enqueue(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }
}
