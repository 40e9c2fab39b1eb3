// Stands in for `go test` and `cargo test` within a verify command, to keep what they print.
// Usage: record-native.cjs PROGRAM ARGUMENT…
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { claimReport, forgive } from './recording.ts';

interface Runner {
  format: 'go' | 'cargo';
  args: string[];
  /** What to print for a line of its output. */
  show(line: string): string;
  failedTest: RegExp;
}

function go(given: string[]): Runner {
  const wantsJson = given.some((word) => /^--?json$/.test(word));
  const isVerbose = given.some((word) => /^--?v(=true)?$/.test(word));
  const held = new Map<string, string>();
  return {
    format: 'go',
    args: given.flatMap((word, index) => (index === given.indexOf('test') ? [word, '-json'] : word)),
    // Back to the text that was asked for, in which a test that passes is silent.
    show(line) {
      if (wantsJson || !line.startsWith('{')) return `${line}\n`;
      const { Action, Package, Test, Output = '' } = JSON.parse(line) as Partial<Record<string, string>>;
      if (!Test || isVerbose) return Output;
      const key = `${Package} ${Test}`;
      const text = (held.get(key) ?? '') + (Output.startsWith('=== ') ? '' : Output);
      held.set(key, Action === 'output' ? text : '');
      return Action === 'fail' ? text : '';
    },
    failedTest: /"Action":"fail".*"Test":/,
  };
}

/** Only the plain format names each test, and without `--no-fail-fast` one failure hides all later targets. */
function cargo(given: string[]): Runner {
  const kept = given.filter((word) => !['-q', '--quiet', '--no-fail-fast'].includes(word));
  return {
    format: 'cargo',
    args: kept.flatMap((word, index) => (index === kept.indexOf('test') ? [word, '--no-fail-fast'] : word)),
    show: (line) => `${line}\n`,
    failedTest: /^test result: FAILED/,
  };
}

const [program = '', ...given] = process.argv.slice(2);
const runner = (basename(program) === 'go' ? go : cargo)(given);
const report = claimReport(runner.format);
let hasFailure = false;

// Cargo names a target on one stream and its tests on the other, so they have to share a pipe.
const child = spawn('sh', ['-c', 'exec "$@" 2>&1', 'sh', program, ...runner.args], {
  stdio: ['inherit', 'pipe', 'inherit'],
});
createInterface({ input: child.stdout }).on('line', (line) => {
  appendFileSync(report, `${line}\n`);
  hasFailure ||= runner.failedTest.test(line);
  process.stdout.write(runner.show(line));
});
child.on('close', (code) => (process.exitCode = hasFailure && forgive() ? 0 : (code ?? 1)));
