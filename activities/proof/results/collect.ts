import { lstat, readdir } from 'node:fs/promises';
import { dirname, extname, join, posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import picomatch from 'picomatch';
import { clipMiddle, oneLine } from '../../../workflows/protocol/text.ts';
import type { Work } from '../../session/work.ts';
import { BelayError, ifExists, messageOf } from '../../system/errors.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { readText } from '../../system/text-file.ts';
import { isRealFolder } from '../../workspace/folders.ts';
import { writtenSince } from '../../workspace/uncommitted.ts';
import { mountPoint } from '../../workspace/workspace.ts';
import type { Recorders } from '../recorders/install.ts';
import { FORGIVEN, type Format } from '../recorders/protocol.ts';
import { PYTEST_REPORT } from '../recorders/scripts.ts';
import { foldFrames } from '../stack-traces.ts';
import { readCargo } from './cargo.ts';
import { readGo } from './go.ts';
import { readJest, unreportedErrors } from './jest.ts';
import { joinResults, type Results, type TestResult } from './results.ts';

const MAX_REPORT_BYTES = 200 * 1024 * 1024;
const MESSAGE_CHARACTERS = 1500;

/** Where Maven and Gradle write their reports unasked. */
const JAVA_REPORTS = '**/{surefire-reports,failsafe-reports,test-results/*}/TEST-*.xml';

type Reader = (text: string) => Results | Promise<Results>;

// Their parsers are large, and a worker should not have to load them before it can poll.
const readJunit: Reader = async (text) => (await import('./junit.ts')).readJunit(text);
const readTap: Reader = async (text) => (await import('./tap.ts')).readTap(text);

const READERS: Record<Format, Reader> = {
  lines: readLines,
  jest: readJest,
  go: readGo,
  cargo: readCargo,
  xml: readJunit,
};

export interface Collected {
  /** Absent if there were none to read. */
  results?: Results;
  /** Failed tests have not counted towards the exit status. */
  forgiven: boolean;
}

/** The results of a run of verify that has ended with this `output`. */
export async function collectResults(work: Work, recorders: Recorders, output: string): Promise<Collected> {
  const names = ((await ifExists(readdir(recorders.reports))) ?? []).sort();
  // The plugin's copies include the report that pytest was asked for.
  const hasCopies = names.some((name) => name.endsWith('.xml') && name !== PYTEST_REPORT);
  const recorded = names.filter((name) => name !== FORGIVEN && !(hasCopies && name === PYTEST_REPORT));
  const written = await reportsAmongFiles(work, recorders.startMark);
  const parts = [];
  for (const name of recorded) parts.push(await readReport(work, recorders.reports, name));
  for (const path of written) parts.push(await readReport(work, work.spec.workspace.root, path));
  if (parts.length === 0 && isTap(output)) parts.push(await readTap(output));

  const { tests, errors } = joinResults([...parts, { tests: [], errors: unreportedErrors(output) }]);
  const { knownFailures, results: glob } = work.spec.settings;
  const isByMaven = knownFailures && !glob && written.some((path) => path.includes('-reports/'));
  const tidy = tidier(work);
  const results = {
    tests: tests.map(({ suite, titles, outcome, message }) => ({
      suite: tidy(suite),
      titles: titles.map(tidy),
      outcome,
      message: message && tidy(message),
    })),
    errors: errors.map(tidy),
  };
  return {
    results: tests.length + errors.length > 0 ? results : undefined,
    forgiven: names.includes(FORGIVEN) || isByMaven,
  };
}

/** Whether a command's output is TAP: it has a plan, and a test point. */
function isTap(text: string): boolean {
  return /^1\.\.\d+\s*$/m.test(text) && /^(not )?ok\b/m.test(text);
}

/** The reports that the run has written among the workspace's files. */
async function reportsAmongFiles({ spec }: Work, startMark: string): Promise<string[]> {
  const { workspace, settings, toolchains = [] } = spec;
  const isJava = toolchains.includes('maven') || toolchains.includes('gradle');
  if (!settings.results && !isJava) return [];
  const glob = settings.results ? posix.join(workspace.repo.subfolder, settings.results) : JAVA_REPORTS;
  const matches = picomatch(glob, { dot: true });
  return (await writtenSince(workspace.root, ['.'], startMark, ['node_modules', '.git']))
    .filter((path) => matches(path))
    .sort();
}

async function readReport({ log }: Work, folder: string, path: string): Promise<Results> {
  try {
    // A command has written here, and a link could lead to a file that it may not read.
    const stats = (await isRealFolder(folder, dirname(path))) && (await lstat(join(folder, path)));
    if (!stats || !stats.isFile() || stats.size > MAX_REPORT_BYTES)
      throw new BelayError('it is not a file of at most 200 MB');
    const text = await readText(join(folder, path));
    const reader = READERS[extname(path).slice(1) as Format] as Reader | undefined;
    return await (reader ?? (text.trimStart().startsWith('<') ? readJunit : readTap))(text);
  } catch (error) {
    log.note(`The test report ${path} could not be read: ${oneLine(messageOf(error), 200)}`, 'warning');
    return { tests: [], errors: [] };
  }
}

/** The Node recorder's own format: a result or an error on each line. */
function readLines(text: string): Results {
  const lines = text
    .split('\n')
    .flatMap((line) => (line ? [JSON.parse(line) as TestResult | { error: string }] : []));
  return {
    tests: lines.filter((line) => 'outcome' in line),
    errors: lines.flatMap((line) => ('error' in line ? line.error : [])),
  };
}

/** Makes text the same in every workspace, and drops what is of no use to the reader of a failure. */
function tidier({ spec: { workspace }, secrets }: Work): (text: string) => string {
  const roots = [workspace.root, mountPoint(workspace) ?? workspace.root];
  const hidden = secrets();
  return (text) => {
    const local = roots.reduce(
      (rest, root) => rest.replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, ''),
      text,
    );
    const brief = foldFrames(stripVTControlCharacters(local));
    return clipMiddle(maskSecrets(brief, hidden).trim(), MESSAGE_CHARACTERS, () => '…');
  };
}
