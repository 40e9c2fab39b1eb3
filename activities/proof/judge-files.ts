// Verify on some files, by a new run or by one that has been made on the same files.

import { logStart, logVerdict } from '../jobs/checks/check.ts';
import { recorded } from '../session/once.ts';
import type { Work } from '../session/work.ts';
import { getJson, putJson } from '../store/store.ts';
import { describeFailure } from './feedback.ts';
import { fullName } from './results/results.ts';
import { checkOf, findRun, keepRun, runTests, type Order, type Run } from './runs.ts';
import { judgeRun, type Verdict } from './verdict.ts';

export interface Judged {
  run: Run;
  verdict: Verdict;
}

export async function judgeFiles(work: Work, order: Order, base: Run | undefined): Promise<Judged> {
  const { store, spec, key } = work;
  const judge = (run: Run): Judged => ({ run, verdict: judgeRun(run, base, spec.settings.knownFailures) });
  // A retry of this work must not take its own run for an earlier one.
  const { hash } = await recorded(work, `${key}-earlier`, async () => {
    const found = await findRun(work, order.command, order.commit);
    return { hash: found && (await putJson(store, found)) };
  });
  const earlier = hash ? judge(await getJson<Run>(store, hash)) : undefined;
  const stands = earlier && canStand(earlier, order);
  if (stands) logStart(work, checkOf(order));
  const { run, verdict } = stands ? earlier : judge(await runTests(work, order));
  const recovered = verdict.passed && earlier?.verdict.passed === false ? earlier.verdict.newlyFailing : [];
  const flaky = [...new Set([...(earlier?.run.flaky ?? []), ...recovered.map(fullName)])];
  const purpose = stands && order.purpose === 'check' ? run.purpose : order.purpose;
  // What the base did stays on record, whatever the same files do later.
  if (earlier?.run.purpose !== 'base') await keepRun(work, order, { ...run, purpose, flaky });
  logVerdict(
    work,
    checkOf(order),
    verdict.passed,
    verdict.passed ? run.output : await describeFailure(work, run, base),
  );
  return { run: { ...run, flaky }, verdict };
}

/** A failure stands for the agent. For Belay it stands once, since each further try has to be a real one. */
function canStand({ run, verdict }: Judged, order: Order): boolean {
  if (!run.isClean || !order.isClean) return false;
  if (order.purpose === 'verify' && run.purpose === 'base') return false;
  if (verdict.passed) return true;
  return (
    run.code !== undefined &&
    run.grants === order.grants.length &&
    [order.purpose, run.purpose].includes('check')
  );
}
