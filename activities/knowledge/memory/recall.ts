import type { Work } from '../../session/work.ts';
import { messageOf } from '../../system/errors.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { readMark } from '../../workspace/checkpoint-store.ts';
import { newIndex } from '../search/words.ts';
import { describeFact, newestFirst, type Fact } from './facts.ts';
import { holdingIn } from './needs.ts';
import { openMemory } from './open.ts';

const QUERY_CHARACTERS = 4000;
/** How much is recalled as a chain starts, and for each later message. */
const ROOM = { start: 6000, later: 1500 };

const HEADING =
  "# Memory\nFacts from earlier sessions in this repository. They may be out of date: the user's words, the repository's instructions and the code all outrank them, and a newer one outranks an older.";

/** The facts that the session may know. A memory that cannot be read is no reason to stop work. */
export async function factsOf(work: Work): Promise<Fact[]> {
  const { spec, log } = work;
  if (!spec.settings.memory) return [];
  const { facts, problems } = await openMemory(work, spec.workspace.repo)
    .read()
    .catch((error: unknown) => ({ facts: [], problems: [`The memory was not read: ${messageOf(error)}`] }));
  if (spec.kind === 'root') for (const problem of problems) log.note(problem, 'warning');
  const holding = await holdingIn(spec.workspace.repo, await readMark(spec.workspace, 'checkpoint'), facts);
  return newestFirst(holding).map((fact) => ({ ...fact, text: maskSecrets(fact.text, work.secrets()) }));
}

/** A note of the facts that bear on `messages`. `told` has the ids of those that the chain holds, if it has begun. */
export async function recall(
  work: Work,
  messages: string[],
  told?: string[],
): Promise<{ notes: string[]; told: string[] }> {
  if (told && messages.length === 0) return { notes: [], told };
  const facts = (await factsOf(work)).filter(({ id }) => !told?.includes(id));
  const about = messages.join('\n');
  const chosen = told
    ? takeWithin(ROOM.later, matching(facts, about))
    : mostRelevant(facts, about, ROOM.start);
  return {
    notes: chosen.length > 0 ? [[HEADING, ...chosen.map(describeFact)].join('\n')] : [],
    told: [...(told ?? []), ...chosen.map(({ id }) => id)],
  };
}

/**
 * Facts that share words with `about` come first. The rest follow, because one such as "use pnpm" matters to
 * tasks that never mention it.
 */
export function mostRelevant(facts: Fact[], about: string, characters: number): Fact[] {
  return takeWithin(characters, [...new Set([...matching(facts, about), ...facts])]);
}

function matching(facts: Fact[], about: string): Fact[] {
  const index = newIndex();
  index.addAll(facts.map(({ text }, id) => ({ id, text })));
  return index.search(about.slice(0, QUERY_CHARACTERS)).flatMap(({ id }) => facts[id as number] ?? []);
}

function takeWithin(characters: number, facts: Fact[]): Fact[] {
  let room = characters;
  return facts.filter((fact) => {
    const { length } = describeFact(fact);
    if (length > room) return false;
    room -= length;
    return true;
  });
}
