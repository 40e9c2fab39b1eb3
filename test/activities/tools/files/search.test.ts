import { symlinkSync } from 'node:fs';
import { globTool } from '../../../../activities/tools/files/glob.ts';
import { grepTool } from '../../../../activities/tools/files/grep.ts';
import { utf16le, workspace } from './workspace.ts';

const space = workspace({
  '.gitignore': '/src/built.ts\nvendor/\n',
  '.hidden.ts': 'needle\n',
  'a.py': 'one\r\nNeedles\r\n--files\r\n',
  'blob.bin': 'needle\0',
  'secrets/key.ts': 'needle\n',
  'src/b.ts': 'x\nneedle(\ny\n',
  'src/built.ts': 'needle\n',
  'src/deep/odd\n:name.md': 'needle\n',
  'vendor/v.ts': 'needle\n',
  'wide.txt': utf16le('needle\r\n'),
});
symlinkSync('secrets/key.ts', `${space.root}/link.ts`);
symlinkSync('secrets', `${space.root}/linked`);

test.each([
  [{ pattern: '*.ts' }, '.hidden.ts\nsrc/b.ts'],
  [{ pattern: './*.ts' }, '.hidden.ts'],
  [{ pattern: 'src/**/*.{ts,md}' }, 'src/b.ts\n"src/deep/odd\\n:name.md"'],
  [{ pattern: '*.ts', path: 'src' }, 'src/b.ts'],
  [{ pattern: '../*.py', path: 'src' }, 'a.py'],
  [{ pattern: `${space.root}/src/*.ts` }, 'src/b.ts'],
  [{ pattern: '*', path: 'vendor' }, 'vendor/v.ts'],
])('glob lists hidden files but not ignored or denied ones (%#)', async (input, expected) => {
  expect(await space.text(globTool, input)).toBe(expected);
});

test('grep searches a saved output, by the line numbers that read takes', async () => {
  const grep = (input) => space.text(grepTool, { path: 'output:a1', ...input });
  expect(await grep({ pattern: 'two', after: 1 })).toBe('output:a1:2:two\noutput:a1-3-three');
  expect(await grep({ pattern: 't', output: 'count', path: '$BELAY_OUTPUTS/a1' })).toBe(
    '$BELAY_OUTPUTS/a1:2',
  );
  expect(await grep({ pattern: 'four' })).toBe('No matches in output:a1.');
  expect(grepTool.access({ path: 'output:a1' })).toEqual([]);
});

test.each([
  [{ path: 'src/b.ts', context: 1, after: 0 }, 'src/b.ts-1-x\nsrc/b.ts:2:needle('],
  [{}, '.hidden.ts:1:needle\nsrc/b.ts:2:needle(\n"src/deep/odd\\n:name.md":1:needle\nwide.txt:1:needle'],
  [{ glob: '*.ts', output: 'files' }, '.hidden.ts\nsrc/b.ts'],
  [{ glob: '!*.md', path: 'src', output: 'count' }, 'src/b.ts:1'],
  [{ path: 'src/b.ts', context: 1 }, 'src/b.ts-1-x\nsrc/b.ts:2:needle(\nsrc/b.ts-3-y'],
  [{ type: 'py', ignore_case: true }, 'a.py:2:Needles'],
  [{ pattern: 'one$' }, 'a.py:1:one'],
  [{ pattern: '--files' }, 'a.py:3:--files'],
  [{ pattern: 'e(', literal: true }, 'src/b.ts:2:needle('],
  [{ pattern: 'needle(?=\\()' }, 'src/b.ts:2:needle('],
  [{ pattern: 'x\\nneedle', multiline: true }, 'src/b.ts:1:x\nsrc/b.ts:2:needle('],
  [{ path: 'blob.bin' }, 'blob.bin:1:[binary data]'],
  [
    { limit: 1 },
    '.hidden.ts:1:needle\n[Cut short: 4 lines in 4 files matched. Narrow the search or raise limit.]',
  ],
])('grep %j finds what it should, in order', async (input, expected) => {
  expect(await space.text(grepTool, { pattern: 'needle', ...input })).toBe(expected);
});

test.each(['secrets', 'secrets/key.ts', 'link.ts', 'linked'])(
  'a search of denied %s reads the same whether or not it matches',
  async (path) => {
    const text = await space.text(grepTool, { pattern: 'needle', path });
    expect(text).toMatch(/^No matches.*permission/);
    expect(await space.text(grepTool, { pattern: 'absent', path })).toBe(text);
  },
);

test('a glob that starts outside the workspace asks for that folder', () => {
  expect(globTool.access({ pattern: '/some/where/**/*.c' })).toEqual([{ kind: 'read', path: '/some/where' }]);
});

test('a bad pattern or type is explained', async () => {
  await expect(space.run(grepTool, { pattern: 'a(' })).rejects.toThrow('unclosed group');
  await expect(space.run(grepTool, { pattern: 'a', type: 'nope' })).rejects.toThrow('unrecognized file type');
});

test('output is bounded, and says that it is', async () => {
  const many = Object.fromEntries(Array.from({ length: 510 }, (_, i) => [`f${i}`, 'a\n']));
  const big = workspace({ ...many, long: `${'b'.repeat(5000)}\n`.repeat(100) });
  expect(await big.text(globTool, { pattern: '*' })).toContain('[500 of 511 files.');
  expect((await big.text(grepTool, { pattern: 'a', limit: 600 })).split('\n')).toHaveLength(510);
  const text = await big.text(grepTool, { pattern: 'b', limit: 1000 });
  expect(text.length).toBeLessThan(30_000);
  expect(text).toContain('Cut short: 100 lines in 1 file');
});

test('a search ends when its signal does', async () => {
  const stop = new AbortController();
  const stopping = workspace(
    { a: 'x' },
    { signal: stop.signal, mayRead: () => stop.abort(new Error('stop')) },
  );
  await expect(stopping.run(grepTool, { pattern: 'x' })).rejects.toThrow('stop');
});

describe('grep with a list of paths', () => {
  const grep = (path, more) => space.text(grepTool, { pattern: 'needle|two', path, ...more });

  test('shows each match once, in files, folders and saved outputs', async () => {
    expect(await grep(['output:a1', 'src', 'vendor', 'src/b.ts', 'secrets'], { glob: '*.ts' })).toBe(
      'src/b.ts:2:needle(\nvendor/v.ts:1:needle\noutput:a1:2:two',
    );
  });

  test('has one limit for them all', async () => {
    expect(await grep(['vendor', 'output:a1'], { limit: 1 })).toMatch(
      /^vendor\/v.ts:1:needle\n\[Cut short: 2 lines in 2 files/,
    );
  });

  test('names a path that is missing, and each that it searched in vain', async () => {
    await expect(grep(['src', 'gone'])).rejects.toThrow('gone does not exist');
    expect(await grep(['a.py', 'secrets'])).toMatch(
      /^No matches in a.py.*\nNo matches in secrets.*permission/,
    );
  });

  test('needs access to every one', () => {
    expect(grepTool.access({ path: ['src', 'output:a1', '../other'] })).toEqual([
      { kind: 'read', path: 'src' },
      { kind: 'read', path: '../other' },
    ]);
  });
});
