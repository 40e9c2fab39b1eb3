import { createContext, Script } from 'node:vm';
import { globMatcher, indexPaths, isGlob, isRegex, regexMatcher } from './path-patterns.ts';

/** The first that exists counts. Each forge's own places are in its own order. */
export const CODEOWNERS_PATHS = [
  '.github/CODEOWNERS',
  'CODEOWNERS',
  'docs/CODEOWNERS',
  '.gitea/CODEOWNERS',
  '.forgejo/CODEOWNERS',
];

export interface CodeOwners {
  text: string;
  syntax: 'github' | 'gitea';
}

interface Rule {
  /** As written, with its backslashes. */
  pattern: string;
  owners: string[];
}

/** A pattern can take exponential time. One that takes longer than this matches nothing, as do all after the total. */
const RULE_MS = 1000;
const TOTAL_MS = 10_000;
const LONGEST_LINE = 10_000;

/** The owners of each path that a rule matches. */
export function findOwners(paths: string[], { text, syntax }: CodeOwners): Map<string, string[]> {
  const rules = text.split('\n').flatMap(parseLine);
  const patterns = rules.map(({ pattern }) => pattern);
  // Gitea would match next to nothing in a file that was written for GitHub, so that is read as it was meant.
  const lastWins = syntax === 'github' || (patterns.some(isGlob) && !patterns.some(isRegex));
  const candidates = indexPaths(paths);
  const inTime = timeLimited();
  const found = new Map<string, string[]>();
  for (const { pattern, owners } of rules.reverse()) {
    const matcher = lastWins || isGlob(pattern) ? globMatcher : regexMatcher;
    const matched = inTime(() => {
      const { literals, matches } = matcher(pattern);
      return candidates(literals).filter((path) => !(lastWins && found.has(path)) && matches(path));
    });
    for (const path of matched) {
      const all = found.get(path) ?? [];
      all.push(...owners.filter((owner) => !all.includes(owner)));
      found.set(path, all);
    }
  }
  return found;
}

/** Forges ignore the case of names. */
function parseLine(line: string): Rule[] {
  if (line.length > LONGEST_LINE) return [];
  const words: string[] = line.trim().match(/(?:\\.|\S)+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith('#'));
  const [pattern, ...names] = comment < 0 ? words : words.slice(0, comment);
  return pattern ? [{ pattern, owners: names.map((name) => name.replace(/#.*/s, '').toLowerCase()) }] : [];
}

/** Only a script's timeout can stop a regex that is running. */
function timeLimited(): (match: () => string[]) => string[] {
  const deadline = performance.now() + TOTAL_MS;
  const script = new Script('match()');
  const context = createContext();
  return (match) => {
    if (performance.now() > deadline) return [];
    context.match = match;
    try {
      return script.runInContext(context, { timeout: RULE_MS }) as string[];
    } catch {
      // The pattern is too slow or not valid. Forges skip such a line too.
      return [];
    }
  };
}
