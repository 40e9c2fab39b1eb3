// Findings in what verify did on the base and on the result.

import type { FindingKind } from '../../../workflows/protocol/proof.ts';
import { oneLine, plural, someOf } from '../../../workflows/protocol/text.ts';
import { compareTests } from '../results/compare.ts';
import { fullName, sourceNames, type TestResult } from '../results/results.ts';
import type { RunResult } from '../verdict.ts';
import type { Found } from './facts.ts';

const NAMES_SHOWN = 5;

/** `named` are the tests that findings in the source are about already. */
export function findInResults(
  before: RunResult | undefined,
  after: RunResult | undefined,
  named: Set<string>,
): Found[] {
  if (!after) return [];
  const { lost, skipped, newlyFailing, stillFailing } = compareTests(
    before?.results?.tests ?? [],
    after.results?.tests ?? [],
  );
  const isUnexplained = (test: TestResult): boolean => !sourceNames(test).some((name) => named.has(name));
  // What the user's own command has always let through is their choice.
  const wasRed = before !== undefined && before.code !== 0;
  const hidden =
    after.code === 0 && !after.forgiven ? [...newlyFailing, ...(wasRed ? stillFailing : [])] : [];
  const errors =
    after.code === 0 && (wasRed || !before?.results?.errors.length) ? (after.results?.errors ?? []) : [];
  return [
    ...report('test-removed', 'that ran on the base did not run', lost.filter(isUnexplained).map(fullName)),
    ...report(
      'test-skipped',
      'that ran on the base got skipped',
      skipped.filter(isUnexplained).map(fullName),
    ),
    ...report('test-failing', 'failed, although verify exits with 0', [...hidden.map(fullName), ...errors]),
  ];
}

function report(kind: FindingKind, what: string, names: string[]): Found[] {
  const shown = someOf(names.map((name) => oneLine(name, 100)).sort(), NAMES_SHOWN);
  return names.length > 0
    ? [{ kind, path: '', summary: `${plural(names.length, 'test')} ${what}: ${shown}.` }]
    : [];
}
