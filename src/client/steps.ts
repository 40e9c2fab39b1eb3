import { BelayError } from '../../activities/system/errors.ts';
import type { StepRecord } from '../../workflows/protocol/session.ts';

/** The record of `step`, or of the last step. */
export function findStep(id: string, steps: StepRecord[], step?: number): StepRecord {
  const last = steps.at(-1);
  if (!last) throw new BelayError(`${id} has no checkpoint yet.`);
  const found = step === undefined ? last : steps.find((record) => record.step === step);
  if (found) return found;
  throw new BelayError(
    `${id} has no step ${step}; the last is ${last.step}. \`belay checkpoints\` lists them.`,
  );
}
