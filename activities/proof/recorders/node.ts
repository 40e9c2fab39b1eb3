// Loaded into each Node process of a verify command. In one that runs tests, it has their results written down. A
// reporter would replace the user's own, or miss a runner that a script starts, so this listens instead.
import { EventEmitter } from 'node:events';
import { appendFileSync, existsSync, readFileSync, realpathSync } from 'node:fs';
import { Readable } from 'node:stream';
import { isMainThread } from 'node:worker_threads';
import type { TestResult } from '../results/results.ts';
import { claimReport, folder, forgive } from './recording.ts';

interface NodeTestEvent {
  name: string;
  nesting: number;
  file?: string;
  skip?: unknown;
  todo?: unknown;
  details?: { type?: string; error?: Error & { failureType?: string } };
}

interface MochaTest {
  type?: string;
  file?: string;
  titlePath(): string[];
}

let report: string | undefined;
let hasFailure = false;

function write(line: TestResult | { error: string }): void {
  hasFailure ||= 'outcome' in line && line.outcome === 'failed';
  appendFileSync((report ??= claimReport('lines')), `${JSON.stringify(line)}\n`);
}

function describeError(error: unknown): string {
  const { stack, message } = Object(error) as Partial<Error>;
  return message && !stack?.includes(message) ? `${message}\n${stack ?? ''}` : (stack ?? String(error));
}

/** Calls `listener` before each event of any emitter with this prototype. Returns a function that ends that. */
function overhear(
  prototype: object,
  listener: (emitter: object, event: unknown, data: unknown) => void,
): () => void {
  const target = prototype as { emit: (...args: unknown[]) => boolean };
  const original = target.emit;
  target.emit = function (...args) {
    listener(this, args[0], args[1]);
    return original.apply(this, args);
  };
  return () => void (target.emit = original);
}

/** Runners set their exit status as late as in a listener of `exit`, so this comes after all of those. */
function forgiveAtExit(hasFailed: () => boolean): void {
  const target = process as { emit: (...args: unknown[]) => boolean };
  const original = target.emit;
  target.emit = function (...args) {
    const result = original.apply(this, args);
    if (args[0] === 'exit' && hasFailed() && forgive()) process.exitCode = 0;
    return result;
  };
}

function recordNodeTest(): void {
  const groups: string[] = [];
  let stderr = '';
  overhear(Readable.prototype, (_, event, data) => {
    if (event === 'test:stderr') stderr = (stderr + (data as { message: string }).message).slice(-4000);
    if (event !== 'test:start' && event !== 'test:pass' && event !== 'test:fail') return;
    const { name, nesting, file = '', skip, todo, details: { type, error } = {} } = data as NodeTestEvent;
    if (event === 'test:start') return void (groups[nesting] = name);

    const titles = [...groups.slice(0, nesting), name];
    const message = error && describeError(error.cause ?? error);
    const outcome = skip || todo ? 'skipped' : event === 'test:pass' ? 'passed' : 'failed';
    // A file that does not load is reported as a test of the file's name.
    const isFile = nesting === 0 && /\.[cm]?[jt]sx?$/.test(name) && file.endsWith(name);
    if (outcome === 'failed' && error?.failureType === 'subtestsFailed' && (isFile || type === 'suite'))
      return;
    if (outcome === 'failed' && isFile) write({ error: `${name}: ${stderr || message}` });
    else if (outcome === 'failed' && type === 'suite') write({ error: `${titles.join(' › ')}: ${message}` });
    else if (type !== 'suite') write({ suite: file, titles, outcome, message });
  });
  forgiveAtExit(() => hasFailure);
}

function recordMocha(): void {
  const record = (outcome: TestResult['outcome']) => (test: MochaTest, error?: unknown) => {
    const [titles, message] = [test.titlePath(), outcome === 'failed' ? describeError(error) : undefined];
    if (test.type === 'test') write({ suite: test.file ?? '', titles, outcome, message });
    else write({ error: `${titles.join(' › ')}: ${message}` });
  };
  const stop = overhear(EventEmitter.prototype, (emitter, event) => {
    if (event !== 'start' || !('suite' in emitter && emitter instanceof EventEmitter)) return;
    stop();
    report = claimReport('lines');
    emitter.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
  });
  forgiveAtExit(() => hasFailure);
}

/** Jest and Vitest have flags for a report. One that the user has asked for stays as it is. */
function requestReport(flagsFor: (path: string) => string[]): void {
  const given = process.argv.find((word) => word.startsWith('--outputFile'));
  if (given) return;
  const path = claimReport('jest');
  const end = process.argv.indexOf('--');
  process.argv.splice(end === -1 ? process.argv.length : end, 0, ...flagsFor(path));
  forgiveAtExit(() => existsSync(path) && /"numFailedTests": ?[1-9]/.test(readFileSync(path, 'utf8')));
}

function record(program: string, args: string[]): void {
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) {
    requestReport((path) => ['--json', `--outputFile=${path}`]);
  } else if (/\/vitest\/vitest\.mjs$/.test(program)) {
    if (['bench', 'list', 'init'].includes(args[0] ?? '')) return;
    const shown = args.some((word) => word.startsWith('--reporter')) ? [] : ['--reporter=default'];
    requestReport((path) => [...shown, '--reporter=json', `--outputFile.json=${path}`]);
  } else if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.test(program)) {
    recordMocha();
  } else {
    if (process.execArgv.includes('--test')) report = claimReport('lines');
    recordNodeTest();
  }
}

if (folder && isMainThread) {
  const [, program = '', ...args] = process.argv;
  record(existsSync(program) ? realpathSync(program) : program, args);
}
