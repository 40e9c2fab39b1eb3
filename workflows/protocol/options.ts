import * as z from 'zod';

export const mode = z.enum(['plan', 'ask', 'auto']);
export type Mode = z.infer<typeof mode>;

export const effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);
export type Effort = z.infer<typeof effort>;

/** What becomes of findings. */
export const guard = z.enum(['ask', 'report', 'off']);
export type Guard = z.infer<typeof guard>;

/** Totals for a session and all its children. A limit that is left out does not apply. */
export const budget = z.strictObject({
  usd: z.number().nonnegative().optional(),
  tokens: z.int().nonnegative().optional(),
  steps: z.int().nonnegative().optional(),
  minutes: z.number().nonnegative().optional(),
});
export type Budget = z.infer<typeof budget>;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)/gi;

/** "90s", "15m", "1h30m", "2d". */
export const duration = z
  .string()
  .refine((text) => text.replace(PART, '').trim() === '' && durationMs(text) > 0, {
    error: 'expected a duration such as 90s, 15m or 1h30m',
  });

export function durationMs(text: string): number {
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(PART)) {
    total += Number(amount) * UNIT_MS[unit.toLowerCase() as keyof typeof UNIT_MS];
  }
  return Math.round(total);
}

const NOT_A_SPLIT = 'expected owners, dir, or the most files in one pull request';

/** By code owners, by folder, or by the most files in one pull request. */
export const split = z.union([z.enum(['owners', 'dir']), z.int().positive(NOT_A_SPLIT)], NOT_A_SPLIT);
export type Split = z.infer<typeof split>;

/** It reaches git as an argument, where a dash would make it an option. */
const gitName = z
  .string()
  .max(250)
  .regex(/^[^\s:^~?*[\\-][^\s:^~?*[\\]*$/, 'expected the name of a remote or a branch');

/** What the flags of `belay pr` can say. */
export const pullOptions = z
  .strictObject({ draft: z.boolean(), remote: gitName, base: gitName, split })
  .partial();
export type PullOptions = z.infer<typeof pullOptions>;

/** What the flags of `belay run` can say. Whatever is left out comes from the configuration. */
export const sessionOptions = z
  .strictObject({
    model: z.string().min(1),
    planModel: z.string().min(1),
    fallbackModel: z.string().min(1),
    effort,
    mode,
    sandbox: z.enum(['on', 'off']),
    inPlace: z.boolean(),
    dirty: z.boolean(),
    setup: z.string(),
    verify: z.string(),
    verifyTimeout: duration,
    verifyRetries: z.int().nonnegative(),
    knownFailures: z.boolean(),
    results: z.string().min(1),
    guard,
    protect: z.array(z.string().min(1)),
    judge: z.string().min(1),
    review: z.boolean(),
    budget,
    approvalTimeout: duration,
    exitOnRequest: z.boolean(),
    pr: z.boolean(),
    ...pullOptions.shape,
  })
  .partial();
export type SessionOptions = z.infer<typeof sessionOptions>;

/** To name a model for the planning is to ask for some, whatever mode the configuration has. */
export function withImpliedMode(options: SessionOptions): SessionOptions {
  return options.planModel ? { ...options, mode: options.mode ?? 'plan' } : options;
}
