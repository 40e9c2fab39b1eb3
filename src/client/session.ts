import { readSteps } from '../../activities/store/sessions.ts';
import { ifDamaged } from '../../activities/store/store.ts';
import type { DiffOptions } from '../../activities/workspace/changes.ts';
import type { Merged } from '../../activities/workspace/merge.ts';
import type { Configuration } from '../../workflows/protocol/configuration.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Budget, Mode, PullOptions } from '../../workflows/protocol/options.ts';
import type { Request } from '../../workflows/protocol/status.ts';
import { runningCommands, type RunningCommand } from './commands.ts';
import type { Context } from './context.ts';
import { deliver } from './deliver.ts';
import { events, type EventOptions } from './events.ts';
import { inspect, isRunning, statusOf, type SessionStatus } from './inspect.ts';
import type { CampaignNotes } from './notes.ts';
import { answer, pickRequest, type AnswerOptions, type ApproveOptions } from './requests.ts';
import type { ForkOptions } from './start.ts';
import type { Unit } from './units.ts';
import { endedOrNeedsPerson, knownRecord, waitFor, type WaitOptions } from './watch.ts';
import type { Changes, MergeOptions } from './work.ts';

const SYNC_PATIENCE_MS = 5000;
const STOP_PATIENCE_MS = 15_000;

export interface Checkpoint {
  step: number;
  time: string;
  summary: string;
  /** The commit that holds the files as they were when the step ended. */
  checkpoint: string;
}

interface SendOptions {
  /** Cuts the step in hand short. */
  interrupt?: boolean;
  model?: string;
  mode?: Mode;
  /** Data for the model to see beside the message, such as a log. A compaction does not keep it word for word. */
  attachment?: string;
}

/** A handle on one session. A method that sends a signal returns once the session has taken it in. */
export class Session {
  readonly #context: Context;

  constructor(
    context: Context,
    readonly id: string,
  ) {
    this.#context = context;
  }

  async status(): Promise<SessionStatus> {
    return statusOf(this.#context, await inspect(this.#context, this.id));
  }

  /** Waits until the session ends or needs a person. */
  async wait(options?: WaitOptions): Promise<SessionStatus> {
    return statusOf(this.#context, await waitFor(this.#context, this.id, endedOrNeedsPerson, options));
  }

  /** The `commands` of the status. This reads only the store, so it is cheap to ask often. */
  async commands(): Promise<RunningCommand[]> {
    return runningCommands(this.#context.store, await knownRecord(this.#context, this.id));
  }

  /** The session's log, from its start. */
  events(options: EventOptions = {}): AsyncGenerator<SessionEvent> {
    return events(this.#context, this.id, options);
  }

  /** An open request, with its detail whole. */
  async request(id?: string): Promise<Request> {
    const { whole, ...request } = pickRequest(await this.status(), id);
    const detail = whole && (await this.#context.store.getContent(whole).catch(ifDamaged));
    if (whole && !detail)
      this.#context.notify("This is only the start of the request. The rest is in the workers' store.");
    return detail ? { ...request, detail } : request;
  }

  /** Returns the request answered. */
  approve(options: ApproveOptions = {}): Promise<Request> {
    return answer(this.#context, this.id, 'allow', options);
  }

  deny(options: AnswerOptions = {}): Promise<Request> {
    return answer(this.#context, this.id, 'deny', options);
  }

  /** Steers a running session, answers its question, or continues an ended one. */
  async send(text: string, { interrupt, model, mode, attachment }: SendOptions = {}): Promise<void> {
    if (model !== undefined) {
      const { prepareSwitch } = await import('./start.ts');
      await prepareSwitch(this.#context, (await inspect(this.#context, this.id)).record, model, 'send');
    }
    await deliver(this.#context, this.id, 'message', { text, interrupt, model, mode, attachment });
  }

  /** Sets new totals for the limits given. */
  async setBudget(limits: Budget): Promise<void> {
    await deliver(this.#context, this.id, 'budget', limits);
  }

  /** Changes the settings given. An empty command removes it. `queued`: that will follow the work in hand. */
  async configure(settings: Configuration): Promise<'accepted' | 'queued'> {
    return (await import('./configure.ts')).configure(this.#context, this.id, settings);
  }

  /** Cuts the step in hand short, and pauses until a message comes. */
  async interrupt(): Promise<void> {
    await deliver(this.#context, this.id, 'interrupt', {});
  }

  /** Has the conversation summarised before the next step. */
  async compact(): Promise<void> {
    await deliver(this.#context, this.id, 'compact', {});
  }

  async pause(): Promise<void> {
    await deliver(this.#context, this.id, 'pause', {});
  }

  async resume(): Promise<void> {
    await deliver(this.#context, this.id, 'resume', {});
  }

  /** Ends the work, or the following of its pull requests, and waits a little for that. One whose workflow cannot run is terminated. */
  async stop(): Promise<SessionStatus> {
    const { link, by } = this.#context;
    const view = await inspect(this.#context, this.id);
    if (view.problem) await link.call((temporal) => temporal.terminate(this.id, `Stopped by ${by}.`));
    else if (isRunning(view)) {
      await deliver(this.#context, this.id, 'stop', {}).catch(async (error: unknown) => {
        // A session that has just ended by itself needs no stop.
        if (isRunning(await inspect(this.#context, this.id))) throw error;
      });
    }
    const options = { timeoutMs: STOP_PATIENCE_MS };
    return statusOf(this.#context, await waitFor(this.#context, this.id, (now) => !isRunning(now), options));
  }

  /** What a campaign's units share. */
  async notes(): Promise<CampaignNotes> {
    return (await import('./notes.ts')).notes(this.#context, this.id);
  }

  /** The steps that `rewind` and `fork` can go back to. */
  async checkpoints(): Promise<Checkpoint[]> {
    const { ref } = await knownRecord(this.#context, this.id);
    const steps = await readSteps(this.#context.store, ref.uuid);
    return steps.map(({ step, time, summary, checkpoint }) => ({ step, time, summary, checkpoint }));
  }

  /** Takes files and conversation back to the end of `step`. Without a message the session is left paused. */
  async rewind(step: number, { message }: { message?: string } = {}): Promise<void> {
    await deliver(this.#context, this.id, 'rewind', { step, message });
  }

  async fork(options: ForkOptions = {}): Promise<Session> {
    const { fork } = await import('./start.ts');
    return new Session(this.#context, await fork(this.#context, this.id, options));
  }

  /** A campaign's units. A session has none. */
  async units(): Promise<Unit[]> {
    return (await import('./units.ts')).units(this.#context, this.id);
  }

  /** Has a campaign do `units` again, by default the parked ones. `queued`: it has not acted on that yet. */
  async retry(units?: string[], { message }: { message?: string } = {}): Promise<'accepted' | 'queued'> {
    const { chooseUnits } = await import('./choose-units.ts');
    return chooseUnits(this.#context, this.id, 'retry', units, { message });
  }

  /** Has a campaign leave `units` out, by default the parked ones. */
  async skip(units?: string[]): Promise<'accepted' | 'queued'> {
    return (await import('./choose-units.ts')).chooseUnits(this.#context, this.id, 'skip', units);
  }

  /** Brings in what the base branch, or `ref`, has gained. `queued`: that will follow the step in hand. */
  async sync(ref?: string): Promise<'accepted' | 'queued'> {
    await (await import('./work.ts')).checkSync(this.#context, this.id, ref);
    return deliver(this.#context, this.id, 'sync', { ref }, SYNC_PATIENCE_MS);
  }

  /** What the last checkpoint changes. Undefined until the session has a workspace. `baseMoved` counts on `ref`, if given. */
  async changes(ref?: string): Promise<Changes | undefined> {
    return (await import('./work.ts')).changes(this.#context, this.id, ref);
  }

  /** The same as a patch, byte for byte as git writes it. */
  async *diff(options: DiffOptions = {}): AsyncGenerator<Uint8Array> {
    yield* (await import('./work.ts')).diff(this.#context, this.id, options);
  }

  /** Markdown for a pull request's body. */
  async report(): Promise<string> {
    const record = await (await import('./work.ts')).currentRecord(this.#context, this.id);
    return (await import('./describe.ts')).describeWork(this.#context, record);
  }

  /**
   * Pushes the work, opens a pull request and follows it. For work that is done, it returns once that is open or
   * a person is needed. Other work gets its pull request when it is done.
   */
  async pr(options: PullOptions = {}): Promise<SessionStatus> {
    const { state, following, proof } = await this.status();
    await (await import('./pull.ts')).askForPull(this.#context, this.id, options);
    return state === 'done' || (following && proof) ? this.wait() : this.status();
  }

  /** Takes the finished work into the user's current branch. A conflict changes nothing. */
  async merge(options: MergeOptions = {}): Promise<Merged> {
    return (await import('./work.ts')).merge(this.#context, this.id, options);
  }

  /** Frees an ended session's workspace. Its record, branch and checkpoints stay, so it can still go on. */
  async remove(): Promise<void> {
    await (await import('./work.ts')).remove(this.#context, this.id);
  }

  /** The workflow's history in the engine's Temporal UI. Undefined on a cluster. */
  async temporalUrl(): Promise<string | undefined> {
    const { temporalUi, namespace } = await this.#context.link.call(({ target }) => Promise.resolve(target));
    return temporalUi && `${temporalUi}/namespaces/${namespace}/workflows/${encodeURIComponent(this.id)}`;
  }
}
