import * as z from 'zod';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { secretsIn } from '../../model/credentials.ts';
import { estimateTokens } from '../../model/usage.ts';
import { BelayError } from '../../system/errors.ts';
import { webFetch } from '../../system/http.ts';
import { maskSecrets } from '../../system/secrets.ts';

const TIME_LIMIT_MS = 60_000;

export interface Endpoint {
  baseUrl: string;
  model: string;
  key?: string;
  /** Gets the tokens of each request that was answered. */
  onTokens(tokens: number): Promise<void>;
}

const answer = z.object({
  data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ prompt_tokens: z.number(), total_tokens: z.number() }).partial().nullish(),
});

/** A vector of length one for each text, from an OpenAI-compatible `/embeddings`. */
export async function embed(
  endpoint: Endpoint,
  texts: string[],
  signal: AbortSignal,
): Promise<Float32Array[]> {
  const { baseUrl, model, key } = endpoint;
  const response = await webFetch(`${baseUrl}/embeddings`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({
      model,
      input: texts.map((text) => text.toWellFormed()),
      encoding_format: 'float',
    }),
    // A redirect would take the key and the code to a URL that nobody named.
    redirect: 'manual',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIME_LIMIT_MS)]),
  });
  if (!response.ok)
    throw new BelayError(
      `it answered ${response.status} ${oneLine(maskSecrets(await response.text(), secretsIn({ key })), 200)}`,
    );
  const { data: items, usage } = answer.safeParse(await response.json()).data ?? {};
  await endpoint.onTokens(usage?.prompt_tokens || usage?.total_tokens || estimateTokens(texts.join('')));
  if (items?.length !== texts.length) throw new BelayError('it did not answer with a vector for each text');
  return items
    .sort((a, b) => a.index - b.index)
    .map(({ embedding }) => {
      const length = Math.hypot(...embedding) || 1;
      return Float32Array.from(embedding, (value) => value / length);
    });
}
