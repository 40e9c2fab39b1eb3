// The report of `jest --json`, which Vitest writes too.

import * as z from 'zod';
import { joinResults, type Results, type TestResult } from './results.ts';

const report = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      message: z.string().nullish(),
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          failureMessages: z.array(z.string()).nullish(),
        }),
      ),
    }),
  ),
});

export function readJest(json: string): Results {
  const files = report
    .parse(JSON.parse(json))
    .testResults.map(({ name, status, message, assertionResults }) => {
      const tests = assertionResults.map(
        ({ ancestorTitles, title, status, failureMessages }): TestResult => ({
          suite: name,
          titles: [...ancestorTitles.filter(Boolean), title],
          outcome: status === 'passed' || status === 'failed' ? status : 'skipped',
          message: status === 'failed' ? failureMessages?.join('\n') : undefined,
        }),
      );
      const isBroken = status === 'failed' && !tests.some(({ outcome }) => outcome === 'failed');
      return { tests, errors: isBroken ? [`${name}: ${message ?? 'it failed to run'}`] : [] };
    });
  return joinResults(files);
}

/** Failures that these runners print, and leave out of their report. */
export function unreportedErrors(output: string): string[] {
  return (
    output.match(
      /^(Vitest caught \d+ unhandled error|Jest: .*coverage threshold|ERROR: Coverage for ).*/gm,
    ) ?? []
  );
}
