// What a campaign's units share. It is one bounded record, so that a unit learns what is new from a single read.
import { getJson, ifDamaged, type Store } from './store.ts';

/** The table that has the notes, under their campaign's uuid. */
const NOTES = 'notes';

/** In characters. `facts` is for all of them together, and past it the oldest are dropped. */
export const NOTE_LIMITS = { conventions: 4000, example: 4000, facts: 8000 };
/** What a fact takes besides its text, so that many short ones are bounded too. */
const FACT_OVERHEAD = 20;

/** What a unit has asked the others to remember. */
export interface UnitFact {
  /** Counts from 1, and is never used again. */
  id: number;
  text: string;
  /** The name of the unit that wrote it, and the id of its session. */
  unit: string;
  session: string;
  /** The fact that was taken out for this one. */
  replaces?: number;
}

export interface Example {
  unit: string;
  diff: string;
  /** The diff is only the start of the change. */
  clipped: boolean;
}

export interface Notes {
  conventions?: string;
  example?: Example;
  /** Oldest first. */
  facts: UnitFact[];
  /** How many facts have been dropped for lack of room. */
  dropped: number;
  /** What people have said. The store has it whole under `hash`, so it takes no room here and is never dropped. */
  advice?: { hash: string; total: number };
}

const NO_NOTES: Notes = { facts: [], dropped: 0 };

/** Damaged notes are no reason to hold up the units. */
export async function readNotes(store: Store, campaign: string): Promise<Notes> {
  return (await store.get<Notes>(NOTES, campaign).catch(ifDamaged)) ?? NO_NOTES;
}

export async function readAdvice(store: Store, hash: string | undefined): Promise<string[]> {
  return hash === undefined ? [] : (await getJson<{ messages: string[] }>(store, hash)).messages;
}

/** A late attempt cannot take back what has been said since. */
export function putAdvice(store: Store, campaign: string, advice: Required<Notes>['advice']): Promise<void> {
  return update(store, campaign, (notes) =>
    advice.total < (notes.advice?.total ?? 0) ? undefined : { ...notes, advice },
  );
}

/** Keeps the value, unless the notes have one already. */
export function putFirst<Part extends 'conventions' | 'example'>(
  store: Store,
  campaign: string,
  part: Part,
  value: Required<Notes>[Part],
): Promise<void> {
  return update(store, campaign, (notes) => (notes[part] ? undefined : { ...notes, [part]: value }));
}

/** Returns the fact's id. The same text is kept once, so a retry adds nothing. */
export async function addFact(store: Store, campaign: string, fact: Omit<UnitFact, 'id'>): Promise<number> {
  let id = 0;
  await update(store, campaign, (notes) => {
    const known = notes.facts.find(({ text }) => text === fact.text);
    id = known?.id ?? lastFactIn(notes) + 1;
    if (known) return undefined;
    const others = notes.facts.filter((other) => other.id !== fact.replaces);
    const replaces = others.length < notes.facts.length ? fact.replaces : undefined;
    const all = [...others, { ...fact, id, replaces }];
    const facts = newestThatFit(all);
    return { ...notes, facts, dropped: notes.dropped + all.length - facts.length };
  });
  return id;
}

/** The id of the newest fact, or 0. */
export function lastFactIn({ facts }: Notes): number {
  return facts.at(-1)?.id ?? 0;
}

function newestThatFit(facts: UnitFact[]): UnitFact[] {
  let room = NOTE_LIMITS.facts;
  const unfit = facts.findLastIndex(({ text, unit }) => {
    room -= text.length + unit.length + FACT_OVERHEAD;
    return room < 0;
  });
  return facts.slice(unfit + 1);
}

function update(store: Store, campaign: string, change: (notes: Notes) => Notes | undefined): Promise<void> {
  return store.update<Notes>(NOTES, campaign, (notes) => change(notes ?? NO_NOTES));
}
