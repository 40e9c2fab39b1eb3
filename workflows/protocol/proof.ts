// What Belay knows of a result, and the words in which every view says so.

import { plural } from './text.ts';

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

export type FindingKind =
  | 'test-removed'
  | 'test-skipped'
  | 'test-changed'
  /** Verify exits with 0, although a test fails. */
  | 'test-failing'
  | 'check-changed'
  | 'suppression'
  /** Code that seems to act otherwise under test, or to know a test's answer. */
  | 'test-aware'
  | 'plan-open'
  | 'left-out'
  | 'protected'
  | 'unjudged';

/** Something that the work did to the checks themselves, which someone other than its author should see. */
export interface Finding {
  /** The same for as long as the change is. */
  id: string;
  kind: FindingKind;
  /** Empty if it concerns no one file. */
  path: string;
  summary: string;
  /** For one that stands for many: the store has their list under this. */
  parts?: string;
  /** What became of the base's version of the tests on the new code. */
  evidence?: string;
  /** Why the auditor or a person did not clear it. */
  objection?: string;
  /** `auditor`, or a person. Absent if nobody has. */
  clearedBy?: string;
}

/** What a run of verify that passed has shown. */
export interface Verified {
  /** Absent if the results could not be read. `before` is absent if only the base's could not. */
  tests?: { before?: TestCounts; after: TestCounts };
  /** Tests that failed, then passed on the same files. */
  flaky?: string[];
}

export interface Proof extends Verified {
  /** The commit whose files were checked. */
  commit: string;
  /** The command that passed on them. Absent if there is none. */
  verify?: string;
  findings: Finding[];
  /** How many more a campaign's units had. Each unit's own status lists them. */
  moreFindings?: number;
  /** `--guard off`: no findings were looked for. */
  unguarded?: boolean;
  /** The last item of the plan, if the agent answered without marking it done. */
  inProgress?: string;
  /** `--judge` has sent this commit back. */
  rejected?: boolean;
}

export const MAX_FINDINGS = 50;
export const AUDITOR = 'auditor';

/** How the note that tells an agent of its findings begins. The scripted model knows it by this. */
export const FINDINGS_NOTE = 'Belay has compared your work with its base, and found this:';
/** How an agent begins a reply that gives the task up. */
export const GIVING_UP = 'Cannot be done:';

/** Who has cleared a finding whose kind a grant covers. */
const GRANTED = 'a person, for all of this kind';

const KIND_GRANT = 'finding(';

/** The rule that a person's answer with `remember` grants: later findings of this kind are cleared. */
export function grantFor({ kind }: Finding): string {
  return `${KIND_GRANT}${kind})`;
}

export function isFindingGrant(rule: string): boolean {
  return rule.startsWith(KIND_GRANT);
}

export function uncleared(findings: Finding[]): Finding[] {
  return findings.filter(({ clearedBy }) => clearedBy === undefined);
}

/** Clears the findings of each kind that a person has allowed for good. */
export function clearGranted(findings: Finding[], grants: string[]): void {
  for (const finding of uncleared(findings)) {
    if (grants.includes(grantFor(finding))) finding.clearedBy = GRANTED;
  }
}

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  const others = Object.entries({ failed, skipped }).filter(([, count]) => count > 0);
  return [`${passed} passed`, ...others.map(([outcome, count]) => `${count} ${outcome}`)].join(', ');
}

/** When a baseline was taken. */
export function baselineMoment({ midway }: { midway?: boolean }): string {
  return midway ? 'on the branch as it is' : 'before any work';
}

export function describeFinding({ kind, path, summary, evidence }: Finding): string {
  return [`${kind}${path && ` in ${path}`}: ${summary}`, evidence].filter(Boolean).join(' ');
}

/** One line of a proof. `isWarning` marks what a person should not overlook. */
export interface ProofLine {
  text: string;
  isWarning: boolean;
  /** Advice for the command line. */
  tip?: string;
}

export function describeProof(proof: Proof): ProofLine[] {
  const { findings, moreFindings, unguarded, inProgress, rejected, flaky = [] } = proof;
  const count = findings.length + (moreFindings ?? 0);
  const standings = [
    ...findings.map(describeStanding),
    ...(moreFindings ? [warning(`- and ${moreFindings} more, which each unit's own status lists.`)] : []),
  ];
  const heading = {
    text: count === 0 ? 'No findings.' : `${plural(count, 'finding')}:`,
    isWarning: standings.some(({ isWarning }) => isWarning),
  };
  return [
    ...describeRun(proof),
    ...(rejected ? [warning('The judge has sent this commit back.')] : []),
    ...(flaky.length > 0 ? [warning(`Flaky, and passed on a second run: ${flaky.join(', ')}.`)] : []),
    ...(inProgress ? [warning(`The agent did not mark the last item of its plan done: ${inProgress}`)] : []),
    unguarded ? warning('The guard was off, so nothing has looked for changes to the checks.') : heading,
    ...standings,
  ];
}

function describeRun({ commit, verify, tests }: Proof): ProofLine[] {
  const short = commit.slice(0, 10);
  if (verify === undefined) return [warning(`No verify command has checked commit ${short}.`)];
  if (!tests) {
    return [
      fact(`\`${verify}\` passed on commit ${short}.`),
      {
        ...warning('No test results could be read, so only its exit status counts.'),
        tip: '--results can name a report.',
      },
    ];
  }
  const { before, after } = tests;
  const exception = after.failed > 0 ? `, with ${plural(after.failed, 'test')} failing` : '';
  return [
    { text: `\`${verify}\` passed on commit ${short}${exception}.`, isWarning: after.failed > 0 },
    fact(`Tests before: ${before ? describeCounts(before) : 'unknown'}. After: ${describeCounts(after)}.`),
  ];
}

function describeStanding(finding: Finding): ProofLine {
  const { clearedBy, objection } = finding;
  const what = `- ${describeFinding(finding)}`;
  if (clearedBy) return fact(`${what} Cleared by ${clearedBy === AUDITOR ? 'the auditor' : clearedBy}.`);
  return warning(`${what} Not cleared.${objection ? ` ${objection}` : ''}`);
}

function fact(text: string): ProofLine {
  return { text, isWarning: false };
}

function warning(text: string): ProofLine {
  return { text, isWarning: true };
}
