// Findings in the source of tests. A test is the same if it and all that it relies on in its file are, wherever it is.

import { plural, someOf } from '../../../workflows/protocol/text.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Edit } from '../../workspace/tree-files.ts';
import type { Facts, Found } from './facts.ts';
import { followMoves } from './moves.ts';
import { outline, wordsOf, type Piece } from './outline.ts';
import { isCode, isTestPath } from './paths.ts';
import { findInData, findInSupport } from './support.ts';

const NAMES_SHOWN = 5;
const SKIP =
  /\b(skip(If|if|Unless|Test)?|Skip(Now|f|Test)?|todo|xit|xtest|xdescribe|xfail|fails|failing|expectedFailure|importorskip|Ignore|Disabled\w*|Enabled\w+|assume(True|False|That)|go : build)\b|\[ ignore\b/g;
const FOCUS = /^(f(it|describe)|(it|test|describe|suite) \. only) \(|\bonly : true/;
/** A group that only names its tests. Any other, such as a loop or a condition, bears on them. */
const PLAIN_GROUP =
  /^((test \. )?(describe|context|suite) \( "[^"]*" , (async )?(function )?\(|(# \[ cfg \( test \) \] )?(pub )?mod \w+ \{$|(public |final )*class \w+( [{:])?$)/;
/** A method that takes the place of one that the runner calls. */
const OVERRIDE = /^def (run|__call__|fail|assert\w*) \( self\b/;

const FATES = {
  removed: ['test-removed', 'removed'],
  skipped: ['test-skipped', 'skipped'],
  changed: ['test-changed', 'changed'],
  undermined: ['test-changed', 'with changed helpers, imports or setup'],
} as const;

interface Test {
  path: string;
  name: string;
  code: string;
  /** The code around it that it relies on. */
  context: string;
}

/** The pieces of each changed file, on one side of the work. */
export type Outlines = Map<string, Piece[]>;

export interface TestFindings {
  found: Found[];
  /** The names of the tests that those are about. */
  named: Set<string>;
}

export function findInTests({ edits, paths }: Pick<Facts, 'edits' | 'paths'>): TestFindings {
  const followed = followMoves(edits);
  const [before, after] = [outlinesOf(followed, 'before'), outlinesOf(followed, 'after')];
  const identify = ({ code, context }: Test): string => `${code}\n${context}`;
  const same = groupBy(testsIn(after), identify);
  const altered = testsIn(before).filter((test) => !same.get(identify(test))?.pop());
  const successors = groupBy([...same.values()].flat(), ({ name }) => name);
  const found = [...groupBy(altered, ({ path }) => path)].flatMap(([path, tests]) =>
    [...groupBy(tests, (test) => fateOf(test, successors.get(test.name) ?? []))].map(
      ([fate, group]): Found => {
        const [kind, words] = FATES[fate];
        const names = someOf(
          group.map(({ name }) => JSON.stringify(name)),
          NAMES_SHOWN,
        );
        return { kind, path, summary: `${plural(group.length, 'test')} ${words}: ${names}.` };
      },
    ),
  );
  const reported = new Set(found.map(({ path }) => path));
  const support = [...findInSupport(before, after, paths), ...findInData(edits)];
  return {
    found: [...found, ...findFocus(before, after), ...support.filter(({ path }) => !reported.has(path))],
    named: new Set(altered.map(({ name }) => name)),
  };
}

/** In a Rust source file, only the modules with tests are test code. */
function outlinesOf(edits: Edit[], side: 'before' | 'after'): Outlines {
  const files = edits.filter(({ path }) => isCode(path) && (isTestPath(path) || path.endsWith('.rs')));
  return new Map(
    files.map(({ path, [side]: text = '' }) => [
      path,
      outline(path, text).filter(
        ({ kind, scope }) => isTestPath(path) || kind === 'test' || scope.length > 0,
      ),
    ]),
  );
}

function fateOf(test: Test, namesakes: Test[]): keyof typeof FATES {
  const successor = namesakes.find(({ path }) => path === test.path) ?? namesakes[0];
  if (!successor) return 'removed';
  const skips = ({ code, context }: Test): number =>
    withoutStrings(`${code} ${context}`).match(SKIP)?.length ?? 0;
  if (skips(successor) > skips(test)) return 'skipped';
  return namesakes.some(({ code }) => code === test.code) ? 'undermined' : 'changed';
}

function testsIn(outlines: Outlines): Test[] {
  return [...outlines].flatMap(([path, pieces]) => {
    const keyOf = (scope: string[], name: string): string => [...scope, name].join('\n');
    // What is ambient is filed under the empty name, which every test uses.
    const entries = pieces.flatMap(({ kind, names, code, scope }) => {
      const used = kind === 'test' ? [] : kind === 'ambient' || OVERRIDE.test(code) ? [''] : names;
      return used.map((name) => ({ key: keyOf(scope, name), code }));
    });
    const index = groupBy(entries, ({ key }) => key);
    const tests = pieces.filter(({ kind }) => kind === 'test');
    // In Python, a later test of the same name takes the place of an earlier one.
    const alive = path.endsWith('.py')
      ? new Map(tests.map((test) => [keyOf(test.scope, test.names.join()), test])).values()
      : tests;
    return [...alive].map(({ names: [name = ''], code, scope }) => {
      const scopes = [...scope.map((_, depth) => scope.slice(0, depth)), scope];
      const lookUp = (word: string): string[] =>
        scopes.flatMap((outer) => index.get(keyOf(outer, word)) ?? []).map((entry) => entry.code);
      const groups = scope
        .filter((line) => !PLAIN_GROUP.test(line))
        .map((line) => line.replace(/\bclass \w+/, 'class'));
      const context = new Set([code, ...groups, ...lookUp('')]);
      // A set's iterator also visits what is added meanwhile.
      for (const part of context)
        for (const used of [...new Set(wordsOf(withoutStrings(part)))].flatMap(lookUp)) context.add(used);
      return { path, name, code, context: [...context].slice(1).sort().join('\n') };
    });
  });
}

/** Those that may have code in them stay. */
function withoutStrings(code: string): string {
  return code.replace(/"[^"]*"/g, (string) => (string.includes('{') ? string : ''));
}

/** One test that is marked `only` silences the others. */
function findFocus(before: Outlines, after: Outlines): Found[] {
  const count = (pieces: Piece[] = []): number =>
    pieces.filter(({ code, scope }) => [code, ...scope].some((line) => FOCUS.test(line))).length;
  return [...after]
    .filter(([path, pieces]) => count(pieces) > count(before.get(path)))
    .map(([path]) => ({ kind: 'test-skipped', path, summary: 'A test is now marked to run alone.' }));
}
