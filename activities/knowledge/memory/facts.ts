import { oneLine } from '../../../workflows/protocol/text.ts';
import { UsageError } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { Edit } from '../../workspace/tree-files.ts';
import { needsOf, type Need } from './needs.ts';

export const FACT_LENGTH = 1000;
const MAX_FACTS = 2000;
const ID_LENGTH = 6;

export interface Fact {
  id: string;
  text: string;
  /** In ISO 8601. */
  date: string;
  /** Who said so: a person, or a session. */
  source: string;
  /** What a session's files must have for the fact to hold there. */
  needs?: Need[];
  /** The ids of facts that it contradicts where it holds. Elsewhere they still stand. */
  replaces?: string[];
}

/** One repository's facts. */
export interface Memory {
  /** Where a person can edit them, if they are files. */
  folder?: string;
  /** `problems` names whatever should be a fact, but could not be read. */
  read(): Promise<{ facts: Fact[]; problems: string[] }>;
  put(fact: Fact): Promise<void>;
  delete(id: string): Promise<void>;
}

export interface Lesson {
  text: string;
  source: string;
  /** The ids of facts that this one contradicts. */
  replaces?: string[];
  /** What its session has changed, which later sessions may not have. */
  edits?: Edit[];
}

/** A fact as it is kept: one line, without secrets. Throws if it is empty or too long. */
export function factText(given: string, secrets: string[]): string {
  const text = maskSecrets(given, secrets).replace(/\s+/g, ' ').trim();
  if (!text) throw new UsageError('The fact is empty. Say what should be remembered.');
  if (text.length > FACT_LENGTH)
    throw new UsageError(
      `A fact may have ${FACT_LENGTH} characters, and this has ${text.length}. Shorten or split it.`,
    );
  return text;
}

/** Keeps a fact, and forgets those that it replaces. Learning the same thing twice keeps it once. */
export async function learn(memory: Memory, lesson: Lesson, secrets: string[]): Promise<Fact> {
  const text = factText(lesson.text, secrets);
  const { facts } = await memory.read();
  const known = facts.find((fact) => normalizeFact(fact.text) === normalizeFact(text));
  const needs = needsOf(text, lesson.edits ?? []);
  const contradicted = facts.filter((fact) => fact !== known && lesson.replaces?.includes(fact.id));
  const replaced = needs.length > 0 ? [] : contradicted;
  if (!known && facts.length - replaced.length >= MAX_FACTS)
    throw new UsageError(`The memory is full, at ${MAX_FACTS} facts. \`belay memory forget\` makes room.`);

  const fact = known ?? {
    id: freeId(text, facts),
    text,
    date: new Date().toISOString(),
    source: lesson.source,
    ...(needs.length > 0 && { needs, replaces: contradicted.map(({ id }) => id) }),
  };
  // In this order, a crash leaves both facts rather than neither.
  if (!known) await memory.put(fact);
  for (const { id } of replaced) await memory.delete(id);
  return fact;
}

export function newestFirst(facts: Fact[]): Fact[] {
  return facts.toSorted((a, b) => b.date.localeCompare(a.date) || a.id.localeCompare(b.id));
}

export function describeFact({ id, text, date }: Fact): string {
  return `- [${id}, ${date.slice(0, 10)}] ${text.replace(/\s+/g, ' ')}`;
}

/** Two sessions that learn the same thing at once choose the same id. An edited fact keeps the one that it has. */
function freeId(text: string, facts: Fact[]): string {
  for (let hash = sha256(normalizeFact(text)); ; hash = sha256(hash)) {
    if (!facts.some(({ id }) => id === hash.slice(0, ID_LENGTH))) return hash.slice(0, ID_LENGTH);
  }
}

function normalizeFact(text: string): string {
  return oneLine(text, Infinity).toLowerCase().replace(/\.$/, '');
}
