import { createHash } from 'node:crypto';
import { Refusal } from './dialect.ts';
import type { Part } from './prompt.ts';

/**
 * Checks each thinking block against what comes before it, and returns the function that signs the next.
 *
 * A signature is `previous.seal`. The seal covers the block's text and every earlier part but thinking;
 * `previous` is the seal of the thinking block before. So the oldest blocks can be dropped, and no others.
 */
export function checkBinding(parts: Part[]): (thinking: string) => string {
  const prefix = createHash('sha256');
  const seal = (previous: string, thinking: string) =>
    prefix.copy().update(`${previous}.${thinking}`).digest('base64url').slice(0, 16);

  let last = '';
  for (const { source, identity } of parts) {
    if (!('signature' in source)) {
      prefix.update(identity);
      continue;
    }
    const [previous = '', claimed] = source.signature.split('.');
    if (claimed !== seal(previous, source.thinking) || (last !== '' && previous !== last)) {
      throw new Refusal(
        'Invalid `signature` in `thinking` block: the block, or what came before it, has been changed',
      );
    }
    last = claimed;
  }
  return (thinking) => `${last}.${seal(last, thinking)}`;
}
