import { LRUCache } from 'lru-cache';
import type { Assignment, ListedUnit, UnitList } from '../../workflows/protocol/campaign.ts';
import { type Store, getJson, putJson } from './store.ts';

/** The table that has a planner's latest proposal, under its campaign's uuid. */
export const PROPOSALS = 'proposals';

export interface Proposal extends UnitList {
  conventions?: string;
  /** The id of the planner's session. Version 1 kept none. */
  planner?: string;
}

export const MAX_UNITS = 100_000;
/** Also the most units that a planner may propose, so that all of their dependencies are seen at once. */
export const UNITS_A_PAGE = 200;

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

/** Undefined for a task that is on no list, such as `--before`. */
export async function listedUnit(
  store: Store,
  list: string | undefined,
  assignment: Assignment,
): Promise<ListedUnit | undefined> {
  return assignment.kind === 'listed' ? (await readList(store, list))[assignment.index] : undefined;
}
