import { groupBy } from '../../system/group-by.ts';
import { fullName, type TestResult } from './results.ts';

export interface Comparison {
  /** Fail now, and did not on the base. */
  newlyFailing: TestResult[];
  stillFailing: TestResult[];
  /** Failed on the base, and pass now. */
  fixed: TestResult[];
  /** Ran on the base, and are skipped now. */
  skipped: TestResult[];
  /** Ran on the base, and are not there now. */
  lost: TestResult[];
}

/** Ways to know a test again, the surest first: as it was, with another number in its name, and moved. */
const IDENTITIES: ((test: TestResult) => string)[] = [
  fullName,
  (test) => fullName(test).replace(/[\da-f]*\d[\da-f]*/g, '#'),
  ({ titles }) => titles.join(' › '),
  ({ titles }) => titles.at(-1)?.split('::').at(-1) ?? '',
];

export function compareTests(before: TestResult[], after: TestResult[]): Comparison {
  const earlier = pairUp(before, after);
  const paired = new Set(earlier.values());
  const were = (outcome: TestResult['outcome']) => (test: TestResult) =>
    earlier.get(test)?.outcome === outcome;
  const now = (outcome: TestResult['outcome']) => after.filter((test) => test.outcome === outcome);
  // A likeness is enough to say that a test is still there, but not to excuse its failure.
  const isKnown = (test: TestResult): boolean =>
    were('failed')(test) && earlier.get(test)?.titles.at(-1) === test.titles.at(-1);
  return {
    newlyFailing: now('failed').filter((test) => !isKnown(test)),
    stillFailing: now('failed').filter(isKnown),
    fixed: now('passed').filter(were('failed')),
    skipped: now('skipped').filter((test) => earlier.has(test) && !were('skipped')(test)),
    lost: before.filter((test) => !paired.has(test) && test.outcome !== 'skipped'),
  };
}

/** For each test of `after`, its counterpart in `before`. Names may repeat, so each is used once. */
function pairUp(before: TestResult[], after: TestResult[]): Map<TestResult, TestResult> {
  const pairs = new Map<TestResult, TestResult>();
  const unpaired = new Set(before.toReversed());
  // Among tests of one name, those with the same outcome belong together, whatever order they ran in.
  const exact = (test: TestResult): string => `${test.outcome} ${fullName(test)}`;
  for (const identify of [exact, ...IDENTITIES]) {
    const candidates = groupBy(unpaired, identify);
    for (const test of after.filter((test) => !pairs.has(test))) {
      const counterpart = candidates.get(identify(test))?.pop();
      if (!counterpart) continue;
      pairs.set(test, counterpart);
      unpaired.delete(counterpart);
    }
  }
  return pairs;
}
