import * as common from '@temporalio/common';
import * as sdk from '@temporalio/workflow';
import * as zod from 'zod';
import { continueAsNewWith, isContinued } from '../driver/drive.ts';
import { handOverIn, VERSION } from '../protocol/version.ts';
import { withdraw } from '../requests/requests.ts';
import type { Control } from '../state/control.ts';
import { migrateState } from './migrations.ts';
import { releaseOf, type Release, type WorkflowType } from './releases.ts';

type SignalHandler = (name: string, ...payloads: unknown[]) => Promise<void> | void;

/**
 * Replays a run on the frozen code of the release that started it, until a worker asks for it. It then continues as
 * new under this version, at once: an activity that is in flight is asked for again, and found under its key.
 */
export async function runReleased(version: number, type: WorkflowType, args: unknown[]): Promise<unknown> {
  let taskQueue: string | undefined;
  let handleSignal: SignalHandler | undefined;
  // While a child is being started, the state does not tell whether it has been.
  const isDue = (): boolean =>
    taskQueue !== undefined && Object.values(state?.children ?? {}).every(({ told }) => told !== undefined);

  function receive(name: string, ...payloads: unknown[]): Promise<void> | void {
    const asked = handOverIn(payloads[0]);
    // False in the replay of a task in which a worker of the release itself got the signal, and passed over it.
    if (asked?.version === VERSION && sdk.patched(`hand-over-to-${VERSION}`)) taskQueue = asked.taskQueue;
    return handleSignal?.(name, ...payloads);
  }

  const code = load(releaseOf(version), {
    setDefaultSignalHandler(handler: SignalHandler) {
      handleSignal = handler;
      sdk.setDefaultSignalHandler(receive);
    },
    // Conditions are checked only when all code has come to an await. Holding them keeps the state as it is there.
    condition: (holds: () => boolean, ...rest: [timeout: number]) =>
      sdk.condition(() => !isDue() && holds(), ...rest),
  });

  // The state is made here and passed in, so that it is at hand when the time comes.
  const [input] = args;
  const newState = code.newState[type];
  const state = newState && (isContinued<Control>(input) ? input.state : newState(input));
  const result = state ? code.workflows[type]({ state }) : code.workflows[type](...args);
  if (!handleSignal) sdk.setDefaultSignalHandler(receive);

  const handOver = async (): Promise<never> => {
    await sdk.CancellationScope.nonCancellable(() => sdk.condition(isDue));
    if (state) return continueAsNewWith(takenOver(state, version), taskQueue);
    // The small workflows keep no state, so they start again.
    return sdk.makeContinueAsNewFunc({ taskQueue })({ ...Object(input), version: VERSION }, ...args.slice(1));
  };
  return Promise.race([result, handOver()]);
}

function takenOver(earlier: object, version: number): Control {
  const state = migrateState(earlier, version);
  // The store's snapshot is the earlier version's, if it has one, and a parked session would not replace it for days.
  state.outbox.saveAfter = state.counters.revision;
  // While npm replaces Belay's files, the old worker cannot find them. That needs no person, now that it is over.
  if (state.blocker?.kind === 'fault' && /Cannot find (module|package) /.test(state.blocker.summary)) {
    withdraw(state);
    delete state.blocker;
  }
  return state;
}

function load(release: Release, overrides: object): ReturnType<Release> {
  const modules: Record<string, object> = {
    '@temporalio/common': common,
    '@temporalio/workflow': { ...sdk, ...overrides },
    zod,
  };
  return release((name) => modules[name]);
}
