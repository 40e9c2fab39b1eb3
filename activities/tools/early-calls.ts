// Calls that only look at files begin while their reply is still streaming. Nothing of them is logged or reaches the model
// unless `runTool` asks for them, and it makes a call itself if it finds none here. So they can be lost at any time.
import { LRUCache } from 'lru-cache';
import { SIDE_BY_SIDE } from '../../workflows/protocol/activities.ts';
import type { ToolUseBlock } from '../model/types.ts';
import type { InputOf, Work } from '../session/work.ts';
import { succeedsWithin } from '../system/patience.ts';
import { isIntact } from '../workspace/create.ts';
import { describeCall, startsEarly } from './index.ts';
import { makeCall, type MadeCall, type Standing } from './make-call.ts';
import type { NeedsApproval } from './pipeline.ts';

/** How long the end of a reply waits for them, which spares those that finish a trip through Temporal. */
const PATIENCE_MS = 25;
/** A call looks at the files again if its reply goes on for longer, or if it is asked for later, as after a pause. */
const FRESH_MS = 3000;

interface EarlyCall {
  started: Promise<void>;
  /** Undefined if it could not be made. */
  made: Promise<NeedsApproval | MadeCall | undefined>;
  madeAt?: number;
  stopper: AbortController;
}

const waiting = new LRUCache<string, EarlyCall>({
  ttl: FRESH_MS,
  ttlAutopurge: true,
  dispose: ({ stopper }, _key, reason) => reason !== 'delete' && stopper.abort(),
});

/** The early calls of one reply. */
export class EarlyCalls {
  private readonly begun = new Map<string, EarlyCall>();
  private hasMetWriter = false;

  constructor(
    private readonly work: Work,
    private readonly standing: Standing,
  ) {}

  /** Takes each call as soon as it is whole. */
  offer(call: ToolUseBlock): void {
    this.hasMetWriter ||= this.isWriter(call);
    if (!this.hasMetWriter) this.find(call);
  }

  /** Leaves the calls of the reply at `head` for `runTool`. Returns, by position, whether each has its result. */
  handOver(head: string, calls: ToolUseBlock[]): Promise<boolean[]> {
    for (const [name, { madeAt = Infinity }] of this.begun)
      if (performance.now() - madeAt > FRESH_MS) this.begun.delete(name);
    const end = calls.findIndex((call, position) => position === SIDE_BY_SIDE || this.isWriter(call));
    const early = calls.slice(0, end === -1 ? undefined : end).map((call) => this.find(call));
    for (const [name, call] of this.begun) if (early.includes(call)) this.begun.delete(name);
    return Promise.all(
      early.map(async (call, position) => {
        if (!call) return false;
        waiting.set(keyOf(this.work, { ...this.standing, head }, position), call);
        return (await succeedsWithin(call.made, PATIENCE_MS)) && (await call.made) !== undefined;
      }),
    );
  }

  /** Ends those that were not handed over. */
  drop(): void {
    for (const { stopper } of this.begun.values()) stopper.abort();
  }

  private isWriter(call: ToolUseBlock): boolean {
    return !describeCall(this.work.spec, call).readOnly;
  }

  private find(call: ToolUseBlock): EarlyCall | undefined {
    if (!startsEarly(this.work.spec, call)) return undefined;
    const name = JSON.stringify([call.name, call.input]);
    if (!this.begun.has(name) && this.begun.size < SIDE_BY_SIDE) this.begun.set(name, this.begin(call));
    return this.begun.get(name);
  }

  private begin(call: ToolUseBlock): EarlyCall {
    const { work, standing } = this;
    const stopper = new AbortController();
    let onStart = (): void => {};
    const started = new Promise<void>((resolve) => (onStart = resolve));
    const made = makeCall({ ...work, signal: stopper.signal }, call, standing, onStart)
      // `runTool` rebuilds a workspace that is missing. It also meets any error again, and reports it.
      .then(async (result) =>
        (await isIntact(work.spec.workspace, standing.checkpoint)) ? result : undefined,
      )
      .catch(() => undefined);
    const early: EarlyCall = { started, made, stopper };
    void made.then(() => (early.madeAt = performance.now()));
    return early;
  }
}

/** The result of the call, if it was begun early in this process and under the same permissions. */
export async function joinEarlyCall(
  work: Work,
  input: InputOf<'runTool'>,
  onStart: () => void,
): EarlyCall['made'] {
  const key = keyOf(work, input, input.call);
  const call = waiting.get(key);
  if (!call) return undefined;
  waiting.delete(key);
  void call.started.then(onStart);
  work.signal.addEventListener('abort', () => call.stopper.abort());
  if (work.signal.aborted) call.stopper.abort();
  return call.made;
}

function keyOf({ session }: Work, { head, mode, grants, approved }: Standing, position: number): string {
  return JSON.stringify([session.uuid, session.spec, head, position, mode, grants, approved]);
}
