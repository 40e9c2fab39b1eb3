// What an agent is told of a run of verify: what is new since the base, and little else.

import { describeCounts } from '../../workflows/protocol/proof.ts';
import { someOf } from '../../workflows/protocol/text.ts';
import type { Work } from '../session/work.ts';
import { saveOutput } from '../store/transcript/outputs.ts';
import { fingerprint } from '../store/transcript/results.ts';
import { maskSecrets } from '../system/secrets.ts';
import { strayPaths } from '../workspace/clean-copy.ts';
import { countTests, fullName, type TestResult } from './results/results.ts';
import type { Run } from './runs.ts';
import { foldFrames } from './stack-traces.ts';
import { failingTests, judgeRun, type RunResult } from './verdict.ts';

const FAILURES_SHOWN = 10;
const TESTS_NAMED = 30;
const PATHS_NAMED = 20;
const TAIL_CHARACTERS = 1500;

/** The counts in a sentence, or nothing if the results could not be read. */
export function describeTests(run: RunResult, base?: RunResult): string {
  if (!run.results) return '';
  const [after, before] = [run, base].map(
    (one) => one?.results && describeCounts(countTests(one.results.tests)),
  );
  return `Tests: ${after}${before && before !== after ? ` (on the base: ${before})` : ''}.`;
}

/** Why a run has failed. Where no test or error says why, that is the output itself. */
export async function describeFailure(work: Work, run: Run, base: RunResult | undefined): Promise<string> {
  const errors = run.results?.errors ?? [];
  const { newlyFailing, stillFailing } = judgeRun(run, base, false);
  const unexcused = work.spec.settings.knownFailures ? [] : stillFailing;
  const isExplained = errors.length + newlyFailing.length + unexcused.length > 0;
  const output = foldFrames(run.output);
  if (!isExplained && output === run.output) return output;
  const whereToRead = await saveOutput(work.store, maskSecrets(run.output, work.secrets()));
  if (!isExplained) return `${output}\n\n${whereToRead}`;
  const seen = new Set((base ? failingTests(base) : []).map(({ message = '' }) => fingerprint(message)));
  return [
    describeTests(run, base),
    ...(errors.length > 0 ? ['Failures outside any test:', ...errors.slice(0, FAILURES_SHOWN)] : []),
    listFailures(base?.results ? 'Failing now, and not on the base' : 'Failing', newlyFailing, new Set()),
    listFailures('Still failing', unexcused, seen),
    // A compiler's complaint, or a crash, is only in there.
    (errors.length > 0 || run.code === undefined) && `The output ends:\n${output.slice(-TAIL_CHARACTERS)}`,
    whereToRead,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** What could make tests pass for the agent, and fail in the clean copy. */
export async function describeStrays({ spec }: Work): Promise<string> {
  const paths = await strayPaths(spec.workspace);
  if (paths.length === 0) return '';
  return `It ran on a clean copy of what would be delivered, which lacks these of your workspace: ${someOf(paths, PATHS_NAMED)}. If it passes for you, that is why. Declare a package in the manifest and the lock file, and keep no needed file where git ignores it.`;
}

/** A message that the agent has `seen` is not repeated. */
function listFailures(heading: string, tests: TestResult[], seen: Set<string>): string {
  if (tests.length === 0) return '';
  const lines = tests.slice(0, TESTS_NAMED).map((test, index) => {
    const { message = '' } = test;
    const isShown = message && index < FAILURES_SHOWN && !seen.has(fingerprint(message));
    return `✗ ${fullName(test)}${isShown ? `\n${message.replace(/^(?=.)/gm, '    ')}` : ''}`;
  });
  const more = tests.length > TESTS_NAMED ? [`and ${tests.length - TESTS_NAMED} more`] : [];
  return [`${heading}:`, ...lines, ...more].join('\n');
}
