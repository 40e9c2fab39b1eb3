import type { AgentContext, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { UsageError, messageOf } from '../../activities/system/errors.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { type Request, type Status, TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { render } from '../cli/text.ts';
import { type Command, findCommand } from '../conversation/commands.ts';
import type { Conversation } from '../conversation/conversation.ts';
import type { Progress } from '../conversation/progress.ts';
import { askEditor } from './permissions.ts';
import { aside, isAbout, replyUpdates, updatesFor, usageUpdate } from './updates.ts';

/** An ACP turn: from a prompt until the session has finished with it or asks a question. */
interface Turn {
  /** The prompt's text. Cleared once the log shows that the session has received it. */
  pendingText?: string;
  isCancelled?: boolean;
  end(reason: StopReason): void;
}

/** One session as one editor sees it. Closing the thread leaves the session running. */
export class Thread {
  readonly #closed = new AbortController();
  #turn?: Turn;
  #workspace = '';
  #isReplaying = false;
  #usage = '';
  /** Requests that the editor has been asked about, each with the controller that withdraws it. */
  readonly #asked = new Map<string, AbortController>();
  /**
   * Approved requests whose calls have not started. Once one starts, `#aliases` maps the call's id to the
   * request's.
   */
  #allowed: Request[] = [];
  readonly #aliases = new Map<string, string>();
  readonly #shownNotices = new Set<string>();

  constructor(
    readonly id: string,
    readonly conversation: Conversation,
    readonly commands: Command[],
    private readonly editor: AgentContext,
  ) {}

  /** Passes on what the session does from now on. For one that exists, returns once its past has been replayed. */
  open(): Promise<void> {
    this.#isReplaying = this.conversation.session !== undefined;
    return new Promise((resolve, reject) => {
      const watcher = {
        event: this.#event.bind(this),
        caughtUp: (progress: Progress, status: Status) => this.#caughtUp(progress, status, resolve),
      };
      this.conversation.watch(watcher, this.#closed.signal).catch((error: Error) => {
        this.tell(`Belay can no longer follow this session. ${messageOf(error)}`);
        this.#turn?.end('end_turn');
        reject(error);
      });
      if (!this.#isReplaying) resolve();
    });
  }

  close(): void {
    this.#closed.abort();
    for (const question of this.#asked.values()) question.abort();
    this.#turn?.end('cancelled');
  }

  async prompt(text: string): Promise<StopReason> {
    const { command, rest = '' } = findCommand(text, this.commands) ?? {};
    if (command?.run) {
      const result = render(await command.run(this.conversation, rest));
      if (result) await this.send(aside(result));
      return 'end_turn';
    }
    if (!text.trim()) throw new UsageError('The message is empty.');
    // A prompt that steers the work takes over from the one that began it.
    this.#turn?.end('end_turn');
    return new Promise((end, fail) => {
      this.#turn = { pendingText: text, end };
      this.conversation.say(text, this.conversation.progress.requests[0]).catch(fail);
    });
  }

  async cancel(): Promise<void> {
    const turn = this.#turn;
    if (turn) turn.isCancelled = true;
    await this.conversation.interrupt().catch((error: unknown) => this.tell(messageOf(error)));
    turn?.end('cancelled');
  }

  tell(text: string): void {
    this.#shownNotices.add(text);
    void this.send(aside(text));
  }

  /** A write fails only when the editor has gone, and then the connection closes too. */
  send(update: SessionUpdate): Promise<void> {
    return this.editor.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  }

  async #event(event: SessionEvent, before: Progress, after: Progress): Promise<void> {
    this.#workspace ||= (await this.conversation.stored()).workspace;
    this.#trackCalls(event);
    if (event.type === 'note' && this.#shownNotices.has(event.text)) return;
    if (this.#isReplaying && (event.type === 'delta' || event.type === 'output')) return;
    const setting = {
      before: this.#isReplaying ? { ...before, draft: undefined } : before,
      after,
      workspace: this.#workspace,
      idOf: (call: string) => this.#aliases.get(call) ?? call,
    };
    const isEcho = this.#consumeEcho(event, before);
    for (const update of updatesFor(event, setting)) {
      if (!isEcho || update.sessionUpdate !== 'user_message_chunk') await this.send(update);
    }
    if (event.type === 'tool-ended') this.#aliases.delete(event.call);
  }

  async #caughtUp(progress: Progress, status: Status, onReplayed: () => void): Promise<void> {
    const usage = usageUpdate(status);
    if (usage && JSON.stringify(usage) !== this.#usage) await this.send(usage);
    this.#usage = JSON.stringify(usage);
    if (this.#isReplaying) {
      for (const update of progress.draft ? replyUpdates(undefined, progress.draft) : [])
        await this.send(update);
      this.#isReplaying = false;
      // Ask about open requests only on the next call, when the editor knows that the session is loaded.
      return onReplayed();
    }
    this.#askAbout(progress.requests.filter(({ kind }) => kind !== 'question'));
    const hasQuestion = progress.requests.some(({ kind }) => kind === 'question');
    const isOver = progress.phase !== 'working' || hasQuestion;
    if (isOver && this.#turn && this.#turn.pendingText === undefined) {
      this.#turn.end(this.#turn.isCancelled ? 'cancelled' : 'end_turn');
      this.#turn = undefined;
    }
  }

  /**
   * Whether the event echoes the editor's own prompt, which the editor already shows. If so, marks the prompt as
   * received.
   */
  #consumeEcho(event: SessionEvent, before: Progress): boolean {
    const turn = this.#turn;
    if (turn?.pendingText === undefined) return false;
    const words =
      event.type === 'message' ? event.text : event.type === 'decision' ? event.message : undefined;
    // The log clips long messages.
    const isOurs = words !== undefined && turn.pendingText.startsWith(words.slice(0, TEXT_LIMITS.preview));
    if (!isOurs && !(event.type === 'started' && before.phase === 'new')) return false;
    turn.pendingText = undefined;
    return true;
  }

  #trackCalls(event: SessionEvent): void {
    if (event.type === 'reply') this.#allowed = [];
    if (event.type === 'decision' && event.decision === 'allow') this.#allowed.push(event.request);
    if (event.type !== 'tool-started') return;
    const request = this.#allowed.find((request) => isAbout(request, event));
    this.#allowed = this.#allowed.filter((other) => other !== request);
    if (request) this.#aliases.set(event.call, request.id);
  }

  #askAbout(open: Request[]): void {
    for (const [id, question] of this.#asked) {
      if (open.some((request) => request.id === id)) continue;
      question.abort();
      this.#asked.delete(id);
    }
    for (const request of open.filter(({ id }) => !this.#asked.has(id))) {
      const question = new AbortController();
      this.#asked.set(request.id, question);
      void askEditor(this.editor, this.id, request, this.#workspace, question.signal)
        .then((choice) =>
          choice && !question.signal.aborted ? this.conversation.answer(request, choice) : undefined,
        )
        .catch((error: unknown) => {
          if (!question.signal.aborted)
            this.tell(`${messageOf(error)}\nSee what is open with \`belay inbox\`.`);
        });
    }
  }
}
