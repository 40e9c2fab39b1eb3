import { LRUCache } from 'lru-cache';
import type { CampaignProfile, ListedUnit, UnitList } from '../../workflows/protocol/campaign.ts';
import type { Spec } from '../spec.ts';
import { type Store, getJson, putJson } from '../store/store.ts';
import { BelayError } from '../support/errors.ts';

/** The table that has a planner's latest list, under its campaign's uuid. */
export const PROPOSALS = 'proposals';

export const MAX_UNITS = 100_000;
/** Also the most units that a planner may propose, so that all of their dependencies are seen at once. */
export const UNITS_A_PAGE = 200;

/** What a campaign's spec holds beyond a session's. */
export interface CampaignSpec extends Omit<CampaignProfile, 'before' | 'after'> {
  each?: string[];
  eachFrom?: string;
  verifyUnit?: string;
  before?: string;
  after?: string;
}

export function campaignOf({ campaign }: Spec): CampaignSpec {
  if (!campaign) throw new BelayError('This session is not a campaign.');
  return campaign;
}

export async function saveList(store: Store, units: ListedUnit[]): Promise<UnitList> {
  return { hash: await putJson(store, { version: 1, units }), total: units.length };
}

/** Every unit's start and landing reads the list, which is the same for long stretches. */
const lists = new LRUCache<string, ListedUnit[]>({ max: 8 });

export async function readList(store: Store, hash: string | undefined): Promise<ListedUnit[]> {
  if (hash === undefined) return [];
  const units = lists.get(hash) ?? (await getJson<{ units: ListedUnit[] }>(store, hash)).units;
  lists.set(hash, units);
  return units;
}
