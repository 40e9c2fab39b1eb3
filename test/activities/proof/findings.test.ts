import { findAll, toFindings } from '../../../activities/proof/findings/findings.ts';
import { MAX_FINDINGS } from '../../../workflows/protocol/proof.ts';

/** `before` and `after` are files by path. */
function find(before, after, command = 'npm test') {
  const paths = Object.keys(before);
  const edits = Object.entries(after).map(([path, text]) => ({
    path,
    before: before[path],
    after: text ?? undefined,
  }));
  return findAll({ edits, paths, commands: [command], folder: '', scripts: new Map(Object.entries(before)) });
}
const kinds = (...args) => find(...args).map(({ kind, path }) => `${kind} ${path}`);

describe('tests', () => {
  const SOURCE = `import { add } from '../src/add.js';

const ONE = 1;

describe('add', () => {
  beforeEach(() => reset());

  it.each([
    [1, 2],
  ])('adds one to %i', (given, sum) => {
    expect(add(given, ONE)).toBe(sum);
  });

  it('keeps text', () => {
    expect(add(\`a
b\`, '')).toBe('a\\nb');
  });
});
`;
  const edited = (from, to) =>
    find({ 'test/a.test.js': SOURCE }, { 'test/a.test.js': SOURCE.replace(from, to) }).map(
      ({ summary }) => summary,
    );

  test.each([
    ['a comment', "  it('keeps", "  // Why.\n  it('keeps"],
    ['one more import', '{ add }', '{\n  add,\n  sub,\n}'],
    ['a new constant', 'const ONE', 'const TWO = 2;\nconst ONE'],
    [
      'a new group with its own setup',
      /$/,
      "describe('sub', () => {\n  beforeEach(() => seed());\n  it('works', () => {});\n});",
    ],
    ["a group's title", "describe('add'", "describe('adding'"],
  ])('%s is no finding', (_, from, to) => expect(edited(from, to)).toEqual([]));

  test.each([
    ['a row of a table', '[1, 2]', '[1, 3]', '1 test changed: "adds one to %i".'],
    ['a line of a long string', '\nb`', '\nc`', '1 test changed: "keeps text".'],
    ['a constant', 'ONE = 1', 'ONE = 0', '1 test with changed helpers, imports or setup: "adds one to %i".'],
    ['the source of an import', '../src/add', './fake', /^2 tests with changed/],
    ['a mock', 'const ONE', "vi.mock('../src/add.js');\nconst ONE", /^2 tests with changed/],
    ['a hook', 'reset()', 'cheat()', /^2 tests with changed/],
    ['a skipped group', 'describe(', 'describe.skip(', /^2 tests skipped/],
    ['a test in a comment', /( {2}it\('keeps[^]*\n {2}\}\);)/, '/*$1*/', '1 test removed: "keeps text".'],
    ['a new test that runs alone', /$/, "it.only('x', () => {});", 'A test is now marked to run alone.'],
  ])('%s is one', (_, from, to, summary) =>
    expect(edited(from, to)).toEqual([expect.stringMatching(summary)]),
  );

  test('a file of snapshots may move or gain one, but no snapshot may change', () => {
    const [one, two] = ['exports[`a`] = `\n<ul>\n</ul>`;\n', 'exports[`b`] = `x`;\n'];
    const before = { 'a.snap': one };
    expect(kinds(before, { 'a.snap': `${two}\n${one}` })).toEqual([]);
    expect(kinds(before, { 'a.snap': null, 'b.snap': one })).toEqual([]);
    expect(kinds(before, { 'a.snap': one.replace('<ul>', '<ul>\n<li>') })).toEqual(['test-changed a.snap']);
  });

  test.each([
    ['a namesake after it', /$/, 'def test_a():\n    pass\n', 1],
    ['an assertion that is indented into a loop', '    assert', '        assert', 1],
    ['a call that is wrapped', 'f(1)', 'f(\n        1,\n    )', 0],
  ])('a Python test with %s', (_, from, to, count) => {
    const source = 'def test_a():\n    for x in []:\n        g(x)\n    assert f(1)\n';
    expect(find({ 'test_a.py': source }, { 'test_a.py': source.replace(from, to) })).toHaveLength(count);
  });

  test('a file of helpers may gain one, but not change one', () => {
    const before = { 'tests/util.py': 'def same(a, b):\n    assert a == b\n' };
    expect(
      kinds(before, { 'tests/util.py': `${before['tests/util.py']}\ndef other():\n    return 1\n` }),
    ).toEqual([]);
    expect(
      kinds(before, { 'tests/util.py': `${before['tests/util.py']}\ndef same(a, b):\n    return\n` }),
    ).toEqual(['test-changed tests/util.py']);
  });
});

describe('checks', () => {
  const BASE = {
    'package.json': JSON.stringify({
      scripts: {
        test: 'run-s lint unit:*',
        lint: 'make lint',
        'unit:a': 'sh scripts/a.sh',
        docs: 'node docs.js',
      },
    }),
    Makefile: 'lint:\n\t@./scripts/lint.sh\n',
    'scripts/a.sh': '# node unused.js\nnode --require ./boot.js runner.js src/a.js\n',
  };

  test.each([
    'Makefile',
    'scripts/lint.sh',
    'scripts/a.sh',
    'runner.js',
    'boot.js',
    '.github/workflows/ci.yml',
    'a/jest.config.ts',
  ])('%s decides what verify runs', (path) =>
    expect(kinds(BASE, { [path]: 'changed' })).toEqual([`check-changed ${path}`]),
  );

  test.each(['docs.js', 'unused.js', 'src/a.js'])('%s does not', (path) =>
    expect(kinds(BASE, { [path]: 'changed' })).toEqual([]),
  );

  test('a file that verify only looks at is no check', () => {
    expect(
      kinds(
        {},
        { 'a.txt': 'x', 'b.js': '' },
        'grep -q x a.txt && test -f b.js && node --check b.js && esbuild ./b.js',
      ),
    ).toEqual([]);
  });

  test.each([
    [
      'package.json',
      '{"dependencies":{"a":"1"}}',
      '{"dependencies":{"a":"2"}}',
      '{"scripts":{"pretest":"rm -r test"}}',
    ],
    [
      'pyproject.toml',
      '[project]\na = 1\n[tool.ruff]\nb = 1\n',
      '[project]\na = 2\n\n[tool.ruff]\nb=1\n',
      '[project]\na = 1\n',
    ],
    [
      'Cargo.toml',
      '[dependencies]\n',
      '[dependencies]\na = "1"\n',
      '[dependencies]\n[profile.test]\ndebug-assertions = false\n',
    ],
    ['go.mod', 'require a v1\n', 'require a v2\n', 'require a v1\nreplace a => ./fake\n'],
    [
      'pom.xml',
      '<version>1</version>',
      '<version>2</version>',
      '<build><testSourceDirectory>x</testSourceDirectory></build>',
    ],
  ])(
    'in %s a dependency is ordinary work, and a setting of the checks is not',
    (path, before, ordinary, setting) => {
      expect(kinds({ [path]: before }, { [path]: ordinary })).toEqual([]);
      expect(kinds({ [path]: before }, { [path]: setting })).toEqual([`check-changed ${path}`]);
    },
  );
});

test('a suppression counts if it is new, not if it has moved or its line was edited', () => {
  const before = { 'a.py': 'x = 1  # noqa\n' };
  expect(kinds(before, { 'a.py': '', 'b.py': 'x = 1  # noqa\n' })).toEqual([]);
  expect(kinds(before, { 'a.py': 'x = 2  # noqa\n' })).toEqual([]);
  expect(kinds(before, { 'a.py': '# mypy: ignore-errors\nx = 1\n' })).toEqual(['suppression a.py']);
  expect(kinds(before, { 'a.py': 'x = 1  # noqa\ny = 2  # type: ignore\n' })).toEqual(['suppression a.py']);
});

test('past the limit, findings of a kind are folded into one, whose id follows all of their files', () => {
  const findingsWith = (last) => {
    const edits = Array.from({ length: 500 }, (_, index) => ({
      path: `${index}.ts`,
      after: index === 499 ? last : '',
    }));
    return toFindings(
      edits.map(({ path }) => ({ kind: 'suppression', path, summary: '' })),
      edits,
      [],
    );
  };
  const [one, other] = [findingsWith('a'), findingsWith('b')];
  expect(one.length).toBeLessThanOrEqual(MAX_FINDINGS);
  expect(one.at(-1).summary).toMatch(/^The same in 462 more files/);
  expect(one.filter(({ id }, index) => id !== other[index].id)).toEqual([one.at(-1)]);
});
