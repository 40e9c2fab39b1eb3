import { createContext, runInContext } from 'node:vm';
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
const TOTAL_MS = 20_000;
const LONGEST_LINE = 10_000;

/** The owners of each path that a rule matches. */
export function findOwners(paths: string[], { text, syntax }: CodeOwners): Map<string, string[]> {
  const rules = text.split('\n').flatMap(parseLine);
  const patterns = rules.map(({ pattern }) => pattern);
  // Gitea would match next to nothing in a file that was written for GitHub, so that is read as it was meant.
  const lastWins = syntax === 'github' || (patterns.some(isGlob) && !patterns.some(isRegex));
  const candidates = indexPaths(paths);
  const found = new Map<string, string[]>();
  forEachInTime(rules.reverse(), ({ pattern, owners }) => {
    const { literals, matches } = (lastWins || isGlob(pattern) ? globMatcher : regexMatcher)(pattern);
    const matched = candidates(literals).filter((path) => !(lastWins && found.has(path)) && matches(path));
    for (const path of matched) found.set(path, [...new Set([...(found.get(path) ?? []), ...owners])]);
  });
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

/** Only a script's timeout can stop a regex that is running. A rule that is cut short may be applied again. */
function forEachInTime(rules: Rule[], apply: (rule: Rule) => void): void {
  const deadline = performance.now() + TOTAL_MS;
  let next = 0;
  const context = createContext({
    applyRest() {
      for (let rule = rules[next]; rule; rule = rules[++next]) apply(rule);
    },
  });
  while (next < rules.length && performance.now() < deadline) {
    const first = next;
    try {
      runInContext('applyRest()', context, { timeout: RULE_MS });
    } catch {
      // A rule that fails with all the time to itself is too slow or not valid. Forges skip such a line too.
      if (next === first) next++;
    }
  }
}
