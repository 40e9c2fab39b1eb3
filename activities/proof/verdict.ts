// Whether a run of verify counts as passing.

import { compareTests, type Comparison } from './results/compare.ts';
import { fullName, type TestResult } from './results/results.ts';
import type { Run } from './runs.ts';

/** With more, a real break is far likelier than chance, and a second run would only cost time. */
const MOST_FLAKY = 5;

export type RunResult = Pick<Run, 'code' | 'results' | 'forgiven'>;

export interface Verdict extends Comparison {
  passed: boolean;
  /** It has failed for nothing but a few tests that passed before. */
  mayBeFlaky: boolean;
}

export function judgeRun(run: RunResult, base: RunResult | undefined, knownFailures: boolean): Verdict {
  const comparison = compareTests(base?.results?.tests ?? [], run.results?.tests ?? []);
  const { newlyFailing, stillFailing } = comparison;
  const isSound = run.code !== undefined && !run.results?.errors.length;
  // A runner that could not be told to forgive its tests has to end as it did on the base.
  const endsWell = run.code === 0 || (!run.forgiven && stillFailing.length > 0 && run.code === base?.code);
  const passed = knownFailures ? isSound && endsWell && newlyFailing.length === 0 : run.code === 0;
  const isOtherwiseFine =
    isSound && base?.results !== undefined && (knownFailures || stillFailing.length === 0);
  const areFew = newlyFailing.length > 0 && newlyFailing.length <= MOST_FLAKY;
  return { ...comparison, passed, mayBeFlaky: !passed && isOtherwiseFine && areFew };
}

/** Two runs of the base as one, in which only the tests that failed both times are known failures. */
export function withoutFlaky(first: Run, second: Run): Run {
  if (!first.results || !second.results) return first;
  const flaky = compareTests(second.results.tests, first.results.tests).newlyFailing;
  const tests = first.results.tests.map((test) =>
    flaky.includes(test) ? { ...test, outcome: 'passed' as const, message: undefined } : test,
  );
  return { ...first, results: { ...first.results, tests }, flaky: flaky.map(fullName) };
}

export function failingTests(run: RunResult): TestResult[] {
  return run.results?.tests.filter(({ outcome }) => outcome === 'failed') ?? [];
}
