import type { Effort } from '../../workflows/protocol/options.ts';
import type { Traits } from './types.ts';

const LEVELS: Effort[] = ['low', 'medium', 'high', 'xhigh', 'max'];

/** The efforts from the lowest up to `highest`. */
export function effortsUpTo(highest: Effort): Effort[] {
  return LEVELS.slice(0, LEVELS.indexOf(highest) + 1);
}

/** The effort that the model gets when `wanted` is asked for: that one, or the nearest below it that it takes. */
export function effortFor({ efforts }: Traits, wanted: Effort | undefined): Effort | undefined {
  return wanted && (effortsUpTo(wanted).findLast((effort) => efforts.includes(effort)) ?? efforts[0]);
}
