import { STATES, type Status } from '../../../workflows/protocol/status.ts';

/** A word, or words in quotes. A phone types curly ones, and the closing one may be still to come. */
const TERM = /["“]([^"”]*)["”]?|\S+/g;

/** Every word must be in the id, the task or the repository. One that names a state asks for that, unless it is in quotes. */
export function matcherOf(filter: string): (row: Pick<Status, 'id' | 'state' | 'task' | 'repo'>) => boolean {
  const terms = [...filter.toLowerCase().matchAll(TERM)];
  const states = STATES.filter((state) => terms.some(([typed]) => typed === state));
  const words = terms.flatMap(([typed, quoted]) =>
    states.some((state) => state === typed) ? [] : (quoted ?? typed),
  );
  return ({ id, state, task, repo }) => {
    const text = `${id}\n${task}\n${repo}`.toLowerCase();
    return (states.length === 0 || states.includes(state)) && words.every((word) => text.includes(word));
  };
}
