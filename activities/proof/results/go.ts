// The events of `go test -json`, which `go doc test2json` describes.

import * as z from 'zod';
import type { Results, TestResult } from './results.ts';

const event = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  ImportPath: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
  FailedBuild: z.string().optional(),
});

const OUTCOMES: Partial<Record<string, TestResult['outcome']>> = {
  pass: 'passed',
  fail: 'failed',
  skip: 'skipped',
};

export function readGo(lines: string): Results {
  const results: Results = { tests: [], errors: [] };
  const outputs = new Map<string, string>();
  const unfinished = new Set<string>();
  const withFailedTest = new Set<string>();
  for (const line of lines.split('\n')) {
    // Before Go 1.24 a failed build is reported only in plain text.
    if (/^FAIL\s.*\[(build|setup) failed\]/.test(line)) results.errors.push(line);
    if (!line.startsWith('{')) continue;
    const {
      Action,
      Package = '',
      ImportPath,
      Test = '',
      Output,
      FailedBuild,
    } = event.parse(JSON.parse(line));
    const key = ImportPath ?? `${Package} ${Test}`;
    if (Output && !/^\s*(===|---) [A-Z]+/.test(Output)) outputs.set(key, (outputs.get(key) ?? '') + Output);
    const outcome = OUTCOMES[Action];
    if (Action === 'run') unfinished.add(key);
    if (!outcome) continue;
    unfinished.delete(key);
    const message = outcome === 'failed' ? outputs.get(FailedBuild ?? key) : undefined;
    outputs.delete(key);
    if (Test) results.tests.push({ suite: Package, titles: Test.split('/'), outcome, message });
    if (outcome !== 'failed') continue;
    if (Test) withFailedTest.add(Package);
    else if (!withFailedTest.has(Package)) results.errors.push(`${Package}: ${message ?? 'it failed'}`);
  }
  // A timeout or an exit ends the package, and reports nothing of the test that it struck in.
  for (const key of unfinished) results.errors.push(`${key} did not finish. ${outputs.get(key) ?? ''}`);
  return results;
}
