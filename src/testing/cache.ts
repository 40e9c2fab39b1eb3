import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Usage } from '../../activities/model/types.ts';
import type { Conversation, Ttl } from './dialect.ts';
import { type Part, sumTokens } from './prompt.ts';

const LOOKBACK = 20;
const LIFETIME_MS = { '5m': 300_000, '1h': 3_600_000 };

/** Prefixes are written at breakpoints, and found from a breakpoint up to 20 blocks later. */
export class PromptCache {
  readonly #entries = new LRUCache<string, { ttl: Ttl; usedAt: number }>({ max: 20_000 });

  constructor(private readonly now: () => number) {}

  /** Reads and writes the cache for one request, and says how its tokens divide. */
  charge(conversation: Conversation, parts: Part[]): Omit<Usage, 'output'> {
    const keys = keysInReach(conversation, parts);
    const hit = keys.findLastIndex((key) => key !== undefined && this.#refresh(key));

    const written = { '5m': 0, '1h': 0 };
    let cached = hit + 1;
    for (const [index, { breakpoint }] of parts.entries()) {
      const key = keys[index];
      if (!breakpoint || !key) continue;
      this.#entries.set(key, { ttl: breakpoint, usedAt: this.now() });
      written[breakpoint] += sumTokens(parts.slice(cached, index + 1));
      cached = Math.max(cached, index + 1);
    }
    return {
      input: sumTokens(parts.slice(cached)),
      cacheRead: sumTokens(parts.slice(0, hit + 1)),
      cacheWrite: written['5m'],
      cacheWrite1h: written['1h'],
    };
  }

  /** Whether the entry is alive. If so, its lifetime starts again. */
  #refresh(key: string): boolean {
    const entry = this.#entries.get(key);
    if (!entry || this.now() - entry.usedAt >= LIFETIME_MS[entry.ttl]) return false;
    entry.usedAt = this.now();
    return true;
  }
}

/** For each part, the key of the prefix that it ends, if a breakpoint can see that far back. */
function keysInReach({ model, settings }: Conversation, parts: Part[]): (string | undefined)[] {
  const breakpoints = parts.flatMap(({ breakpoint }, index) => (breakpoint ? [index] : []));
  const prefix = createHash('sha256').update(model);
  return parts.map(({ identity, section }, index) => {
    prefix.update(section === 'user' ? settings + identity : identity);
    const inReach = breakpoints.some((at) => index <= at && at - index < LOOKBACK);
    return inReach ? prefix.copy().digest('base64') : undefined;
  });
}
