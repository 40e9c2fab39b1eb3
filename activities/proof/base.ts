// The run of verify on the commit that work builds on, with which all later runs are compared.

import { someOf } from '../../workflows/protocol/text.ts';
import { logVerdict } from '../jobs/checks/check.ts';
import type { Spec } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { describeTests } from './feedback.ts';
import { hasCleanCopy } from './place.ts';
import { fullName } from './results/results.ts';
import { checkOf, findRun, keepRun, partOf, runTests, type Order, type Run } from './runs.ts';
import { failingTests, withoutFlaky } from './verdict.ts';

const TESTS_NAMED = 30;

/** The command that decides whether the session's work counts. For a unit, that is its campaign's. */
export function decidingCommand({ landing, settings }: Spec): string | undefined {
  return landing ? landing.verify : settings.verify;
}

/** The run on `commit`. After a sync or a fork there is none yet, and it is made now if there is a place for it. */
export async function baseRun(
  work: Work,
  command: string,
  commit: string,
  grants: string[],
): Promise<Run | undefined> {
  const known = await findRun(work, command, commit);
  if (known || !hasCleanCopy(work.spec)) return known;
  return runBase(partOf(work, `base-${commit.slice(0, 8)}`), command, commit, grants);
}

export async function runBase(work: Work, command: string, commit: string, grants: string[]): Promise<Run> {
  const order: Order = { purpose: 'base', isClean: hasCleanCopy(work.spec), command, commit, grants };
  const runOnce = async (part: Work): Promise<Run> => {
    const run = await runTests(part, order);
    logVerdict(
      part,
      checkOf(order),
      run.code === 0 && !(run.forgiven && failingTests(run).length > 0),
      run.output,
    );
    return run;
  };
  const first = await runOnce(work);
  // A test that failed by chance must not be excused for the rest of the session.
  const isInDoubt = work.spec.settings.knownFailures && failingTests(first).length > 0;
  const run = isInDoubt ? withoutFlaky(first, await runOnce(partOf(work, 'again'))) : first;
  await keepRun(work, order, run);
  return run;
}

/** The base's result in a few lines, for a conversation that starts anew. */
export async function recallBase(work: Work, commit: string): Promise<string | undefined> {
  const command = decidingCommand(work.spec);
  const run = command && (await findRun(work, command, commit));
  if (!run) return undefined;
  const failing = failingTests(run).map(fullName);
  const how = run.code !== 0 ? run.how : failing.length > 0 ? 'had failing tests' : 'passed';
  const names = failing.length > 0 && `Failing: ${someOf(failing, TESTS_NAMED)}`;
  return [`Before any work, \`${command}\` ${how}.`, describeTests(run), names].filter(Boolean).join(' ');
}
