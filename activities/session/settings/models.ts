import * as z from 'zod';
import { effort } from '../../../workflows/protocol/options.ts';
import { PROVIDER_NAMES } from '../../model/providers/index.ts';
import type { ModelConfig } from '../../model/types.ts';
const text = z.string().min(1);
const price = z.number().nonnegative();
const factor = z.number().positive();

export const baseUrl = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' });

export const modelConfig = z
  .strictObject({
    provider: z.enum(PROVIDER_NAMES),
    baseUrl,
    headers: z.record(z.string().regex(/^[\w.-]+$/, 'expected the name of a header'), z.string()),
    like: text,
    window: z.int().positive(),
    maxOutput: z.int().positive(),
    maxTools: z.int().positive(),
    thinking: z.enum(['adaptive', 'budget', 'reasoning', 'off']),
    efforts: z.array(effort),
    cache: z.enum(['1h', '5m', 'off']),
    prices: z.strictObject({
      input: price,
      output: price,
      cacheRead: price.optional(),
      cacheWrite: price.optional(),
      cacheWrite1h: price.optional(),
      longInput: z
        .strictObject({ above: z.int().positive(), factor, outputFactor: factor.optional() })
        .optional(),
    }),
  })
  .partial() satisfies z.ZodType<ModelConfig>;

export const DEFAULT_SMALL_MODEL = 'claude-haiku-5-5';
