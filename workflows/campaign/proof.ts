import { MAX_FINDINGS, type Proof, type Verified } from '../protocol/proof.ts';
import type { Campaign } from './state.ts';

const FLAKY_NAMED = 20;

/** Records that the tip has passed the checks. Findings and flaky tests add up; a request about an earlier tip goes. */
export function proveTip(
  { course, profile }: Campaign,
  { tests, flaky = [] }: Verified = {},
  { findings = [], moreFindings = 0 }: Partial<Pick<Proof, 'findings' | 'moreFindings'>> = {},
): void {
  const earlier = course.proof;
  delete course.request;
  const allFlaky = [...new Set([...(earlier?.flaky ?? []), ...flaky])].slice(0, FLAKY_NAMED);
  course.proof = {
    commit: course.tip,
    verify: profile.verify,
    tests,
    flaky: allFlaky.length > 0 ? allFlaky : undefined,
    findings: [...(earlier?.findings ?? []), ...findings],
    moreFindings: (earlier?.moreFindings ?? 0) + moreFindings || undefined,
    unguarded: profile.guard === 'off' || undefined,
  };
}

/** After a change of verify or setup, what the old ones have shown counts no longer. */
export function recheckTip(state: Campaign): void {
  const { course, opening } = state;
  if (course.proof) course.proof = { ...course.proof, verify: undefined, tests: undefined };
  if (opening?.step !== 'workspace') state.opening = { step: 'setup' };
}

/** How many more findings the campaign's proof can list. */
export function roomForFindings({ course }: Campaign): number {
  return Math.max(0, MAX_FINDINGS - (course.proof?.findings.length ?? 0));
}
