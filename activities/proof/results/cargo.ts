// The text of `cargo test`. Stable Rust has no report for machines.

import { joinResults, type Results, type TestResult } from './results.ts';

const TARGET = /^ +(?:Running (?:unittests )?(\S+)(?: \(.*?([^/]+)-[0-9a-f]+\))?|(Doc-tests \S+))$/gm;
const TEST = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)\b/gm;
const FAILURE = /^---- (.+) stdout ----\n([^]*?)(?=^---- |^failures:$)/gm;
const OUTCOMES: Record<string, TestResult['outcome']> = {
  ok: 'passed',
  FAILED: 'failed',
  ignored: 'skipped',
};

export function readCargo(output: string): Results {
  const starts = [...output.matchAll(TARGET)];
  const targets = starts.map(({ 1: path, 2: crate, 3: docs, index }, at) =>
    readTarget(docs ?? [crate, path].filter(Boolean).join(' '), output.slice(index, starts[at + 1]?.index)),
  );
  const errors = output.match(/^error: could not compile .*/gm) ?? [];
  return joinResults([...targets, { tests: [], errors }]);
}

function readTarget(suite: string, output: string): Results {
  const messages = new Map([...output.matchAll(FAILURE)].map(([, name, text]) => [name, text?.trim()]));
  const tests = [...output.matchAll(TEST)].map(([, name = '', word = '']) => ({
    suite,
    // A documentation test is named after its line, which any edit above it moves.
    titles: [name.replace(/ \(line \d+\)$/, '')],
    outcome: OUTCOMES[word] ?? 'failed',
    message: word === 'FAILED' ? messages.get(name) : undefined,
  }));
  const hasCrashed = /^error: (doc)?test failed/m.test(output) && !/^test result: FAILED/m.test(output);
  // What a test prints can split the line of its result.
  const failed = Number(/^test result: FAILED\. \d+ passed; (\d+) failed/m.exec(output)?.[1] ?? 0);
  const isIncomplete = failed > tests.filter(({ outcome }) => outcome === 'failed').length;
  return {
    tests,
    errors: hasCrashed || isIncomplete ? [`${suite}: it failed outside any test that could be read.`] : [],
  };
}
