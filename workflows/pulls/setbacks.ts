import type { Setback } from '../protocol/pulls.ts';

/** Ends a turn of the following, which is taken again later. */
export class Held extends Error {
  constructor(readonly setback: Setback) {
    super(setback.reason);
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
