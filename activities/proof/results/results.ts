import type { TestCounts } from '../../../workflows/protocol/proof.ts';

export interface TestResult {
  /** The file, class or package that holds it. */
  suite: string;
  /** The titles of its groups, then its own. */
  titles: string[];
  outcome: 'passed' | 'failed' | 'skipped';
  /** Why it failed. */
  message?: string;
}

export interface Results {
  tests: TestResult[];
  /** Failures that are no one test's: a file that does not load, a package that does not build. */
  errors: string[];
}

export function joinResults(parts: Results[]): Results {
  return { tests: parts.flatMap(({ tests }) => tests), errors: parts.flatMap(({ errors }) => errors) };
}

export function countTests(tests: TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { outcome } of tests) counts[outcome]++;
  return counts;
}

export function fullName({ suite, titles }: TestResult): string {
  return [suite, ...titles].filter(Boolean).join(' › ');
}

/** Each of the test's titles as it stands in the source: without parameters, or the path of its module. */
export function sourceNames({ titles }: TestResult): string[] {
  return titles.flatMap((title) => [title, title.replace(/^(?:\w+::)*(\w+)(?:[[(].*)?$/s, '$1')]);
}
