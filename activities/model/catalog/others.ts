import { effortsUpTo } from '../effort.ts';
import type { Place, Traits } from '../types.ts';
import { lookUp } from './listing.ts';
import type { Known } from './resolve.ts';

/** Models that only their makers can run, so that a name has one price wherever it is served. */
const HOSTED_ONLY = /(?:^|\/)((?:gpt-\d|o\d(?:-|$)|gemini-|grok-|text-embedding-3).*)$/i;

/** What is known of a model that is not Claude. An open one may be running on the user's own machine, for nothing. */
export async function otherTraits(name: string, { baseUrl }: Place): Promise<Known> {
  const bare = HOSTED_ONLY.exec(name)?.[1]?.toLowerCase();
  const maker = bare?.startsWith('text-') ? { providerId: 'openai' } : {};
  const listing = (await lookUp(name, { providerApiUrl: baseUrl })) ?? (bare && (await lookUp(bare, maker)));
  return { traits: { ...familyTraits(bare ?? ''), ...listing } };
}

function familyTraits(name: string): Partial<Traits> {
  const gpt = Number(/^gpt-(\d+(\.\d+)?)/.exec(name)?.[1]);
  const gemini = Number(/^gemini-(\d+(\.\d+)?)/.exec(name)?.[1]);
  if (name.includes('-chat')) return { maxOutput: 16_384 };
  if (gpt >= 5 && gpt < 35) {
    const efforts = effortsUpTo(gpt >= 6 ? 'max' : gpt >= 5.2 ? 'xhigh' : 'high');
    return { window: 400_000, maxOutput: 128_000, thinking: 'reasoning', efforts };
  }
  if (/^o\d/.test(name))
    return { window: 200_000, maxOutput: 100_000, thinking: 'reasoning', efforts: effortsUpTo('high') };
  if (gpt) return { maxOutput: gpt === 4.1 ? 32_768 : name.startsWith('gpt-4o') ? 16_384 : 4096 };
  return gemini >= 2.5 ? { window: 1_048_576, maxOutput: 65_536, efforts: effortsUpTo('high') } : {};
}
