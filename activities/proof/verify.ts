import type { Files, VerifyInput, VerifyOutcome } from '../../workflows/protocol/activities.ts';
import {
  describeFinding,
  type Finding,
  type TestCounts,
  type Verified,
} from '../../workflows/protocol/proof.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine, someOf } from '../../workflows/protocol/text.ts';
import { failure, type Ending } from '../jobs/checks/check.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { isAncestor } from '../workspace/objects.ts';
import { baseRun, decidingCommand, runBase } from './base.ts';
import { describeFailure, describeStrays, describeTests } from './feedback.ts';
import { readFacts } from './findings/facts.ts';
import { toFindings } from './findings/findings.ts';
import { findInResults } from './findings/runs.ts';
import { findInTests } from './findings/tests.ts';
import { judgeFiles } from './judge-files.ts';
import { hasCleanCopy } from './place.ts';
import { countTests, fullName, joinResults, type Results } from './results/results.ts';
import { findRun, partOf, unlessHalted, type Order, type Run } from './runs.ts';
import { failingTests, judgeRun } from './verdict.ts';

const FLAKY_NAMED = 20;
const MISSING_NAMED = 10;

/** Runs the session's verify command: before any work, on finished work, or on a campaign's next tip. */
export function verify(work: Work, input: InputOf<'verify'>): OutcomeOf<'verify'> {
  return unlessHalted(async () => {
    await rebuildIfMissing(work, input);
    return input.baseline
      ? verifyBase(work, input)
      : verifyWork({ units: input.landing?.units, moreUnits: input.landing?.moreUnits, ...work }, input);
  });
}

/** The same for the agent, whenever it asks. Returns what to tell it. */
export async function checkWork(
  work: Work,
  files: Files,
  grants: string[],
): Promise<{ passed: boolean; text: string }> {
  const command = decidingCommand(work.spec) ?? '';
  const base = await baseRun(work, command, files.base, grants);
  const order: Order = {
    purpose: 'check',
    isClean: hasCleanCopy(work.spec),
    command,
    commit: files.checkpoint,
    grants,
  };
  const { run, verdict } = await judgeFiles(work, order, base);
  if (!verdict.passed) {
    const { how, output } = await explain(work, run, base);
    return { passed: false, text: `\`${command}\` ${how}.\n\n${output}` };
  }
  const missing = [...verdict.lost, ...verdict.skipped].map(fullName);
  const loss =
    missing.length > 0 && `These ran on the base, and do not now: ${someOf(missing, MISSING_NAMED)}`;
  return {
    passed: true,
    text: [`\`${command}\` passes.`, describeTests(run, base), loss].filter(Boolean).join(' '),
  };
}

async function verifyBase(work: Work, { base, checkpoint, grants }: VerifyInput): Promise<VerifyOutcome> {
  const { verify: command = '', knownFailures } = work.spec.settings;
  const isMidway = work.spec.campaign && checkpoint !== base;
  const run = await runBase(isMidway ? { ...work, midway: true } : work, command, checkpoint, grants);
  if (judgeRun(run, run, knownFailures).passed) return { kind: 'passed', ...verified(run, run) };
  return failure(work, {
    ...run,
    how: howItFailed(run),
    output: await describeFailure(work, run, undefined),
  });
}

async function verifyWork(work: Work, input: VerifyInput): Promise<VerifyOutcome> {
  const { spec } = work;
  const { checkpoint: commit, grants, landing } = input;
  const { verify: command = '', verifyRetries, guard } = spec.settings;
  // A unit's own check decides nothing, and has to be quick.
  const isClean = hasCleanCopy(spec) && spec.kind !== 'unit';
  const order: Order = { purpose: 'verify', isClean, command, commit, grants };
  const { base, origin } = await referenceFor(work, input);
  const first = await judgeFiles(work, order, base);
  const isInDoubt = first.verdict.mayBeFlaky && verifyRetries === 0;
  const { run, verdict } = isInDoubt ? await judgeFiles(partOf(work, 'again'), order, base) : first;
  if (!verdict.passed) return failure(work, await explain(work, run, base));
  const unseen =
    landing && !landing.isCounted && guard !== 'off' ? await unseenLosses(work, input, base, run) : [];
  if (unseen.length === 0) return { kind: 'passed', ...verified(run, origin) };
  const list = unseen.map((finding) => `- ${describeFinding(finding)}`).join('\n');
  const output = `${list}\n\nIf your task calls for that, leave it and say why.`;
  const how = 'no longer tests all that it did';
  return { ...(await failure(work, { how, output, couldNotStart: false })), needsRecount: true };
}

/** The run whose failures are known, and the one whose counts are "before". They differ only in a campaign. */
async function referenceFor(
  work: Work,
  { base: commit, grants, landing }: VerifyInput,
): Promise<{ base?: Run; origin?: Run }> {
  const { spec } = work;
  const command = decidingCommand(spec) ?? '';
  if (spec.kind === 'unit')
    return { base: await findRun(work, command, commit).then((run) => run && onlyFailures(run)) };
  // A final check is meant to fail on the base, so there it is run only to learn the known failures.
  if (spec.campaign && !landing && !spec.settings.knownFailures) return {};
  const base = await baseRun(work, command, commit, grants);
  if (!landing) return { base, origin: base };
  const origin = await baseRun(work, command, landing.origin, grants);
  const isSync = !(await isAncestor(spec.workspace.repo, landing.origin, commit));
  if (!isSync || !base?.results || !origin) return { base, origin };
  return { base: { ...base, results: joinResults([base.results, onlyFailures(origin).results]) }, origin };
}

function onlyFailures(run: Run): Run & { results: Results } {
  return { ...run, results: { tests: failingTests(run), errors: [] } };
}

/** What a landing's run shows beyond the files, which are all that the units' own guards have seen. */
async function unseenLosses(
  work: Work,
  files: Files,
  before: Run | undefined,
  after: Run,
): Promise<Finding[]> {
  if (findInResults(before, after, new Set()).length === 0) return [];
  const facts = await readFacts(work, files);
  return toFindings(findInResults(before, after, findInTests(facts).named), facts.edits, work.secrets());
}

async function explain(work: Work, run: Run, base: Run | undefined): Promise<Ending> {
  const strays = run.isClean && !work.spec.campaign ? await describeStrays(work) : '';
  const output = [await describeFailure(work, run, base), strays].filter(Boolean).join('\n\n');
  return { ...run, how: howItFailed(run), output };
}

/** With `--known-failures`, a runner exits with 0 whatever its tests do. */
function howItFailed({ code, how }: Run): string {
  return code === 0 ? 'has failures that --known-failures does not excuse' : how;
}

function verified(run: Run, before: Run | undefined): Verified {
  const counts = (one?: Run): TestCounts | undefined => one?.results && countTests(one.results.tests);
  const after = counts(run);
  const flaky = run.flaky?.slice(0, FLAKY_NAMED).map((name) => oneLine(name, TEXT_LIMITS.summary));
  return { tests: after && { before: counts(before), after }, flaky: flaky?.length ? flaky : undefined };
}
