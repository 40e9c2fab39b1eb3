import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentProfile } from '../../activities/session/spec.ts';
import { getSaved, readSteps } from '../../activities/store/sessions.ts';
import { ifDamaged } from '../../activities/store/store.ts';
import { BelayError, UsageError } from '../../activities/system/errors.ts';
import { launchOf, positionOf, type Launch, type SessionRecord } from '../../workflows/protocol/session.ts';
import type { Payload, Receipt, SignalName } from '../../workflows/protocol/signals.ts';
import type { Context } from './context.ts';
import { describeFailure, inspect, isRunning } from './inspect.ts';
import { findStep } from './steps.ts';

/** The signals that bring an ended session back. */
const WAKING: ReadonlySet<SignalName> = new Set([
  'message',
  'rewind',
  'sync',
  'configure',
  'retry',
  'skip',
  'pr',
]);
const MAX_ROUNDS = 5;
const POLL_MS = 100;

type Sent = Payload<SignalName> & { nonce: string };

/**
 * Sends a signal, and returns once the session has taken it in. An order that waits for the step in hand is
 * `queued` if it has not been carried out after `patienceMs`.
 */
export async function deliver<Name extends SignalName>(
  context: Context,
  id: string,
  name: Name,
  fields: Omit<Payload<Name>, 'nonce' | 'by'>,
  patienceMs = Infinity,
): Promise<'accepted' | 'queued'> {
  const payload = { ...fields, nonce: randomUUID(), by: context.by };
  await validate(name, payload);
  // A signal has no receipt if the workflow closed just before it came. The next round finds it closed.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    await send(context, id, name, payload);
    const receipt = await awaitReceipt(context, id, payload.nonce, patienceMs);
    if (receipt?.outcome === 'refused') throw new BelayError(`${id} refused the ${name}: ${receipt.reason}`);
    if (receipt) return receipt.outcome === 'pending' ? 'queued' : 'accepted';
  }
  throw new BelayError(`${id} did not take the ${name} in. See \`belay status\`, then try again.`);
}

/** The workflow checks too, but a signal that it would refuse must not wake an ended session. */
export async function validate(name: SignalName, payload: object): Promise<void> {
  const { signals } = await import('../../workflows/protocol/signals.ts');
  const issues = signals[name].safeParse(payload).error?.issues ?? [];
  const problems = issues.map(({ path, message }) => [...path, message].join(': '));
  if (problems.length > 0) throw new UsageError(`The ${name} was not sent. ${problems.join('; ')}`);
}

async function send(context: Context, id: string, name: SignalName, payload: Sent): Promise<void> {
  const view = await inspect(context, id);
  const { record, problem } = view;
  if (problem) throw new BelayError(`${id} cannot take a signal in. ${problem}`);
  if (isRunning(view)) return context.link.call((temporal) => temporal.signal(id, name, payload));

  const launch = await relaunch(context, record, name, payload);
  // Work that was cut short has to be caught up with, or the model would be told that it never ran.
  const calm = { ...payload, interrupt: undefined };
  let tries = 0;
  await context.link.start(async (temporal) => {
    // A try that seemed to fail may have started a run, which may even have ended since.
    if (tries++ > 0 && (await temporal.receipt(id, payload.nonce))) return;
    await temporal.signalWithStart(id, name, calm, launch);
  });
}

async function relaunch(
  { store }: Context,
  record: SessionRecord,
  name: SignalName,
  payload: Sent,
): Promise<Launch> {
  const { ref, status } = record;
  const ended = `${ref.id} has ended (${status.state})`;
  if (status.parent) throw new BelayError(`${ended}. Write to its parent, ${status.parent}.`);
  if (!ref.spec) throw new BelayError(`${ended}, and cannot be continued. Start a new one.`);
  if (status.units && name === 'rewind') throw new UsageError('A campaign cannot be rewound.');
  if (!status.units && (name === 'retry' || name === 'skip'))
    throw new UsageError(`${ref.id} is not a campaign, so it has no units.`);
  if (!WAKING.has(name)) throw new BelayError(`${ended}. \`belay send\` continues it.`);

  const current = await currentProfile(store, record);
  // A rewind starts from a stored step, so it is also the way out of a snapshot that cannot go on.
  const snapshot = name === 'rewind' ? undefined : (await getSaved(store, ref.id).catch(ifDamaged))?.snapshot;
  if (snapshot) return launchOf(current, { record, snapshot });

  const steps = await readSteps(store, ref.uuid);
  if ('step' in payload) findStep(ref.id, steps, payload.step);
  const last = steps.at(-1);
  return launchOf(current, { record, position: last && positionOf(last) });
}

async function awaitReceipt(
  { link }: Context,
  id: string,
  nonce: string,
  patienceMs: number,
): Promise<Receipt | undefined> {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const receipt = await link.call(async (temporal) => {
      const run = await temporal.describe(id);
      if (run.state === 'open' && run.failure) throw new BelayError(describeFailure(run.failure));
      if (run.state === 'terminated') throw new BelayError(`${id} was terminated as the signal was sent.`);
      return temporal.receipt(id, nonce);
    });
    if (receipt?.outcome !== 'pending' || performance.now() >= deadline) return receipt;
    await sleep(POLL_MS);
  }
}
