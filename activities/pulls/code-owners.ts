import { createContext, runInContext } from 'node:vm';
import { BelayError } from '../system/errors.ts';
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
  line: number;
  /** As written, with its backslashes. */
  pattern: string;
  owners: string[];
}

/** A pattern can take exponential time. These limit one rule, and all of them together. */
const RULE_MS = 1000;
const TOTAL_MS = 20_000;
const LONGEST_LINE = 10_000;

/** The owners of each path that a rule matches. */
export function findOwners(paths: string[], { text, syntax }: CodeOwners): Map<string, string[]> {
  const rules = text.split('\n').flatMap((source, index) => parseLine(source, index + 1));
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
function parseLine(source: string, line: number): Rule[] {
  if (source.trimStart().startsWith('#')) return [];
  if (source.length > LONGEST_LINE) throw ruleError(line, `is longer than ${LONGEST_LINE} characters`);
  const words: string[] = source.trim().match(/(?:\\.|\S)+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith('#'));
  const [pattern, ...names] = comment < 0 ? words : words.slice(0, comment);
  return pattern
    ? [{ line, pattern, owners: names.map((name) => name.replace(/#.*/s, '').toLowerCase()) }]
    : [];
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
  for (let first = rules[next]; first; first = rules[next]) {
    if (performance.now() > deadline)
      throw ruleError(first.line, 'was not reached, since the rules below it take too long to match');
    try {
      runInContext('applyRest()', context, { timeout: RULE_MS });
    } catch (error) {
      const isTimeout = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      // The pattern is not valid, so on the forge it gives no owners either.
      if (!isTimeout) next++;
      // Only a rule that had all the time to itself is to blame.
      else if (rules[next] === first) throw ruleError(first.line, 'takes too long to match');
    }
  }
}

function ruleError(line: number, problem: string): BelayError {
  return new BelayError(
    `The rule on line ${line} of CODEOWNERS ${problem}.\nSimplify the file, or give \`belay pr\` --split dir, or a number of files.`,
  );
}
