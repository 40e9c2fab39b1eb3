import type { Files } from '../../workflows/protocol/activities.ts';
import type { Finding } from '../../workflows/protocol/proof.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine, someOf } from '../../workflows/protocol/text.ts';
import { logVerdict } from '../jobs/checks/check.ts';
import { operations } from '../jobs/runner.ts';
import type { Work } from '../session/work.ts';
import { readEdits } from '../workspace/tree-files.ts';
import { decidingCommand } from './base.ts';
import { outline } from './findings/outline.ts';
import { isTestPath } from './findings/paths.ts';
import { hasCleanCopy } from './place.ts';
import { sourceNames, type TestResult } from './results/results.ts';
import { checkOf, findRun, runTests, type Order, type Run } from './runs.ts';
import { failingTests, type RunResult } from './verdict.ts';

const NAMES_SHOWN = 5;

/** Runs the base's version of the tests that findings are about on the new code, and says what became of each. */
export async function withEvidence(
  work: Work,
  files: Files,
  findings: Finding[],
  grants: string[],
): Promise<Finding[]> {
  const { spec } = work;
  const command = decidingCommand(spec);
  const isAboutTests = ({ kind, path }: Finding): boolean =>
    kind.startsWith('test-') && kind !== 'test-aware' && isTestPath(path);
  const paths = findings.filter(isAboutTests).map(({ path }) => path);
  if (paths.length === 0 || !command || !hasCleanCopy(spec) || spec.landing?.isQuick === false)
    return findings;
  const commit = await operations(work)('withBaseVersions', spec.workspace, files.checkpoint, paths);
  const order: Order = { purpose: 'evidence', isClean: true, command, commit, grants };
  const run = (await findRun(work, command, commit)) ?? (await runEvidence(work, order));
  const edits = await readEdits(spec.workspace.repo, files.base, files.checkpoint);
  const sources = new Map(edits.map(({ path, before }) => [path, before]));
  return findings.map((finding) => {
    if (!isAboutTests(finding)) return finding;
    const evidence = describeEvidence(run, finding.path, sources.get(finding.path) ?? '');
    return { ...finding, evidence: oneLine(evidence, TEXT_LIMITS.summary * 2) };
  });
}

async function runEvidence(work: Work, order: Order): Promise<Run> {
  const run = await runTests(work, order);
  logVerdict(work, checkOf(order), run.code === 0 && failingTests(run).length === 0, run.output);
  return run;
}

/** `source` is the base's version of the file. One with no tests of its own is judged by all of them. */
function describeEvidence({ code, results }: RunResult, path: string, source: string): string {
  const names = new Set(outline(path, source).flatMap(({ kind, names }) => (kind === 'test' ? names : [])));
  const isInFile = (test: TestResult): boolean =>
    /\.[cm]?[jt]sx?$/.test(test.suite)
      ? path.endsWith(test.suite)
      : sourceNames(test).some((name) => names.has(name));
  const tests = (results?.tests ?? []).filter((test) => names.size === 0 || isInFile(test));
  const failing = tests
    .filter(({ outcome }) => outcome === 'failed')
    .map(({ titles }) => JSON.stringify(titles.join(' › ')));
  if (failing.length > 0) return `The base's version fails on the new code: ${someOf(failing, NAMES_SHOWN)}.`;
  // With an error, the tests that passed may be namesakes in another package.
  const hasRun = !results?.errors.length && tests.some(({ outcome }) => outcome === 'passed');
  if (hasRun && (names.size > 0 || code === 0)) return "The base's version passes on the new code.";
  if (code !== 0 || results?.errors.length) return "With the base's version, verify fails on the new code.";
  return results
    ? "The base's version is no longer run."
    : "With the base's version, verify passes on the new code.";
}
