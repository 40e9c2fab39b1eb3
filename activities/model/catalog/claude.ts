// The catalogue has no output limits and says nothing of thinking. For Claude those follow from the version.

import { effortsUpTo } from '../effort.ts';
import type { Traits } from '../types.ts';
import { listedNames, lookUp } from './listing.ts';
import type { Known } from './resolve.ts';

/** Finds `claude-sonnet-4-5`, `claude-sonnet-4.5` and `claude-3-7-sonnet` among whatever a gateway adds. */
const NAME =
  /claude[-_ ]?(?:(\d(?:[-._]\d)?)[-_ ])?(opus|sonnet|haiku|fable|mythos)(?:[-_ ]?(latest|\d(?![\da-z])(?:[-._]\d(?![\da-z]))?))?/i;

/** Models that the catalogue may lack, and those that Anthropic sells at the same price. */
const SAME_PRICE: Record<string, string> = { 'opus 5.6': 'opus 5.5', 'sonnet 5.6': 'sonnet 5.5' };

interface Claude {
  family: string;
  version: number;
}

export async function claudeTraits(name: string): Promise<Known | undefined> {
  const claude = parseName(name);
  if (!claude) return undefined;
  const family = claude.family === 'mythos' ? 'fable' : claude.family;
  const relatives = (await listedNames('anthropic'))
    .flatMap((id) => (parseName(id)?.family === family ? { id, version: parseName(id)?.version ?? 0 } : []))
    .sort((a, b) => a.version - b.version);
  const nearest = relatives.findLast(({ version }) => version <= claude.version) ?? relatives[0];
  if (!nearest) return { traits: traitsOf(claude) };

  // Bedrock charges more for a profile that stays in one region.
  const [onBedrock, profile] = /\b((?:[\w-]+\.)?anthropic\.)claude.*/.exec(name) ?? [];
  const listing =
    (onBedrock &&
      (await lookUp(nearest.version === claude.version ? onBedrock : profile + nearest.id, {
        providerId: 'aws',
      }))) ||
    (await lookUp(nearest.id, { providerId: 'anthropic' }));
  const isExact =
    nearest.version === claude.version ||
    SAME_PRICE[`${family} ${claude.version}`] === `${family} ${nearest.version}`;
  return { traits: { ...traitsOf(claude), ...listing }, pricedAs: isExact ? undefined : nearest.id };
}

function parseName(name: string): Claude | undefined {
  const [, before, family, after] = NAME.exec(name) ?? [];
  const version = before ?? after;
  if (!family || !version) return undefined;
  const number = /latest/i.test(version) ? Infinity : Number(version.replace(/[-_]/, '.'));
  return { family: family.toLowerCase(), version: number };
}

function traitsOf({ family, version }: Claude): Traits {
  // A build or an approval often outlasts five minutes, and one miss on a long context costs more than the dearer
  // writes do. Bedrock keeps only the newer models' prompts for an hour.
  const cache = version >= 4.5 ? '1h' : '5m';
  if (version >= 4.6) {
    const efforts = effortsUpTo('max').filter((effort) => version > 4.6 || effort !== 'xhigh');
    return { window: 1_000_000, maxOutput: 128_000, thinking: 'adaptive', efforts, cache };
  }
  if (version >= 3.7) {
    const maxOutput = family === 'opus' && version < 4.5 ? 32_000 : 64_000;
    return { window: 200_000, maxOutput, thinking: 'budget', efforts: effortsUpTo('max'), cache };
  }
  return { window: 200_000, maxOutput: version >= 3.5 ? 8192 : 4096, thinking: 'off', efforts: [], cache };
}
