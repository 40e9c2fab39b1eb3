import { GivenUp, untilGivenUp } from '../system/give-up.ts';
import { applyChanges, removeDrafts } from './changes.ts';
import { runCommand } from './command.ts';
import type { CommandState, Job, OperationJob, Outcome } from './jobs.ts';
import { killLeftBy, markFor } from './leftovers.ts';
import { Queue } from './queue.ts';
import { Records, type JobRecord } from './records.ts';
import type { RunnerPaths } from './wire.ts';

/** A job that this runner has taken on and not yet recorded. */
export interface ActiveJob {
  started: Promise<void>;
  outcome: Promise<Outcome>;
  refusedHosts: Set<string>;
  kind: Job['kind'];
  owner?: string;
  stop(): void;
}

interface JobContext {
  key: string;
  secrets: string[];
  signal: AbortSignal;
  refusedHosts: Set<string>;
  onStarted: () => void;
}

const LOST: CommandState = { status: 'lost', refusedHosts: [] };

/** Does each key's job once: claim, act, record. */
export class JobTable {
  readonly records: Records;
  readonly active = new Map<string, ActiveJob>();
  /** Outcomes that the disk had no room for. Each is written when it is next asked for. */
  private readonly unrecorded = new Map<string, Outcome>();
  private readonly writers = new Queue();

  constructor(private readonly paths: RunnerPaths) {
    this.records = new Records(paths.jobs);
  }

  get busy(): boolean {
    return this.active.size + this.unrecorded.size > 0;
  }

  /** Joins the key's job if it is under way, and otherwise takes it on. */
  take(key: string, job: Job, secrets: string[]): ActiveJob {
    const joined = this.active.get(key);
    if (joined) return joined;
    const stopper = new AbortController();
    const refusedHosts = new Set<string>();
    let onStarted = () => {};
    const started = new Promise<void>((resolve) => (onStarted = resolve));
    const attempt = { key, secrets, signal: stopper.signal, refusedHosts, onStarted };
    const outcome = this.runOnce(job, attempt).finally(() => this.active.delete(key));
    // Nobody may be waiting for a background job. Whoever asks later meets the failure again.
    outcome.catch(() => {});
    const owner = 'owner' in job ? job.owner : undefined;
    const taken = { kind: job.kind, started, outcome, refusedHosts, owner, stop: () => stopper.abort() };
    this.active.set(key, taken);
    return taken;
  }

  /** The outcome of a key that has been seen before, waiting for it or finishing its changes if need be. */
  async recall(key: string): Promise<Outcome | undefined> {
    const before = this.active.get(key);
    if (before) return before.outcome;
    const record = await this.read(key);
    const since = this.active.get(key);
    if (since) return since.outcome;
    if (record?.intent) return this.take(key, record.intent, []).outcome;
    return record && (record.outcome ?? LOST);
  }

  /** Also kills what commands have left running. With `owner`, it is only about the commands of that session. */
  async stopAll(owner?: string): Promise<void> {
    const jobs = [...this.active.values()].filter((job) => owner === undefined || job.owner === owner);
    // An operation is short, and half of one is of no use to anybody. Only its own caller gives it up.
    for (const job of jobs) if (job.kind !== 'operation') job.stop();
    await Promise.allSettled(jobs.map((job) => job.outcome));
    await killLeftBy(this.paths, owner);
  }

  private async runOnce(job: Job, attempt: JobContext): Promise<Outcome> {
    const claim = await this.read(attempt.key);
    if (claim?.outcome) return claim.outcome;
    if (claim && !claim.intent) return this.record(attempt.key, LOST);

    // Changes that were begun are finished as they were recorded, stop or no stop.
    const signal = claim ? new AbortController().signal : attempt.signal;
    const leave = changesFiles(job) ? await this.writers.enter(signal) : undefined;
    try {
      if (claim?.intent) await removeDrafts(claim.intent);
      const outcome = signal.aborted ? stopped(job) : await this.perform(claim?.intent ?? job, attempt);
      return await this.record(attempt.key, outcome);
    } finally {
      leave?.();
    }
  }

  private async perform(job: Job, attempt: JobContext): Promise<Outcome> {
    const { key } = attempt;
    switch (job.kind) {
      case 'command':
        await this.records.write(key, {});
        return runCommand(job, {
          ...attempt,
          paths: this.paths,
          mark: markFor(this.paths, key, job),
          outputFolder: this.records.outputFolder(key),
        });
      case 'changes':
        await this.records.write(key, { intent: job });
        return applyChanges(job);
      case 'operation':
        // It needs no claim, since running it again is harmless.
        return { status: 'done', value: await untilGivenUp(attempt.signal, () => operate(job)) };
    }
  }

  private async read(key: string): Promise<JobRecord | undefined> {
    const outcome = this.unrecorded.get(key);
    return outcome ? { outcome: await this.record(key, outcome) } : this.records.read(key);
  }

  private async record(key: string, outcome: Outcome): Promise<Outcome> {
    this.unrecorded.set(key, outcome);
    await this.records.write(key, { outcome });
    this.unrecorded.delete(key);
    return outcome;
  }
}

function changesFiles(job: Job): boolean {
  return job.kind !== 'command' || !(job.background || job.sandbox?.readOnly);
}

function stopped(job: Job): Outcome {
  // An operation's key has no outcome until it has succeeded.
  if (job.kind === 'operation') throw new GivenUp();
  return job.kind === 'command' ? { status: 'stopped', refusedHosts: [] } : { status: 'stopped' };
}

async function operate({ name, args }: OperationJob): Promise<unknown> {
  const { operations } = await import('./operations.ts');
  const operation = (operations as Record<string, (...args: never[]) => Promise<unknown>>)[name];
  if (!operation) throw new Error(`This runner has no operation named ${name}.`);
  return operation(...(args.map(({ value }) => value) as never[]));
}
