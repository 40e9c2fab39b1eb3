import { relative } from 'node:path';
import * as z from 'zod';

/** Text that reaches the system or another program, neither of which can take a NUL. */
export const argument = z
  .string()
  .refine((text) => text.length > 0 && text.length <= 4096, 'must have 1 to 4096 characters')
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

/** A whole number. `z.int()` would spend prompt tokens on the bounds of safe integers. */
export function wholeNumber(least: number): z.ZodNumber {
  return z
    .number()
    .refine((n) => Number.isSafeInteger(n) && n >= least, `must be a whole number from ${least}`);
}

/** Relative inside the workspace, absolute outside it, and quoted if it could pass for several lines. */
export function showPath(path: string, root: string): string {
  const inside = relative(root, path) || '.';
  const shown = inside === '..' || inside.startsWith('../') ? path : inside;
  return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
}

export function showSize(bytes: number): string {
  return bytes < 2 ** 20 ? `${bytes} bytes` : `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}
