import type { Setback } from '../protocol/pulls.ts';
import { performAs, type Input, type Output } from '../scheduling/perform.ts';
import type { Control } from '../state/control.ts';
import { keyOf } from '../state/keys.ts';

/** Ends a turn of the following, which is taken again later. It has no setback if a stop has come. */
export class Held extends Error {
  constructor(readonly setback?: Setback) {
    super(setback?.reason);
  }
}

export async function unlessHeld<Outcome extends { kind: string }>(
  work: Promise<Outcome>,
): Promise<Exclude<Outcome, Setback>> {
  const outcome = await work;
  if (outcome.kind === 'unavailable' || outcome.kind === 'fault')
    throw new Held(outcome as Outcome & Setback);
  return outcome as Exclude<Outcome, Setback>;
}

/** For what may give the agent work. After a stop, none must come of it. */
export async function unlessStopped<T>(control: Control, work: Promise<T>): Promise<T> {
  const outcome = await work;
  if (control.stopping !== undefined) throw new Held();
  return outcome;
}

/** Finds something out on the forge. That is waiting, so it neither shows in the status nor counts as working time. */
export function inquire<Name extends 'fetchHead' | 'tryBaseMerge' | 'retargetPull' | 'readFailures'>(
  control: Control,
  name: Name,
  summary: string,
  input: Omit<Input<Name>, 'session' | 'key'>,
): Promise<Exclude<Output<Name>, Setback>> {
  return unlessStopped(control, unlessHeld(performAs(control, keyOf(control, name), name, summary, input)));
}
