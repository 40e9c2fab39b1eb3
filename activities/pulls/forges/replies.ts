// Reading what a forge answers, and saying that it did not. Every kind of forge needs these.
import { oneLine } from '../../../workflows/protocol/text.ts';
import { networkAdvice, rootCause } from '../../system/http.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { ForgeError, type Access } from './forge.ts';

export { parseJson } from '../../model/json.ts';

const MAX_QUOTE_LENGTH = 300;

/** The last `limit` bytes of the body. What comes before them is not kept in memory. */
export async function readTail(response: Response, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    while (chunks[0] && size - chunks[0].length >= limit) size -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks).subarray(-limit);
}

/** The header gives either seconds or a date. */
export function retryAfterMs(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms >= 0 ? ms : undefined;
}

/** Text from outside, made fit for a message. A server or the HTTP library may repeat the token. */
export function quote({ token }: Access, text: string): string {
  const printable = maskSecrets(text, [token]).replace(/\p{Cc}/gu, ' ');
  return oneLine(printable, MAX_QUOTE_LENGTH).replace(/\.$/, '');
}

export function unreachable(access: Access, url: string, error: unknown): ForgeError {
  const cause = quote(access, rootCause(error));
  const advice = networkAdvice(url, cause, access.env);
  const message = `${new URL(url).host} could not be reached: ${cause}. ${advice}`;
  return new ForgeError('unavailable', message.trim());
}
