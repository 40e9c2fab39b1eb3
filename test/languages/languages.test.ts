import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, watch } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { call, reply } from '../../src/testing/index.ts';
import { kill, signal, useBelay } from '../support/belay.ts';
import { fromConda, fromNpm } from '../support/installs.ts';
import { git, makeRepo } from '../support/repo.ts';
import { TOOLCHAIN_ENV } from '../support/toolchains.ts';
import { go, python, typescript } from './projects.ts';

let typescript7;

const belay = useBelay(async () => {
  const [pyright, gopls, native] = await Promise.all([
    fromNpm('pyright', '1.1.414'),
    fromConda('gopls', 'gopls=0.20.0'),
    fromNpm('typescript', '7.1.2'),
  ]);
  typescript7 = dirname(native);
  return {
    byTurn: true,
    env: {
      ...TOOLCHAIN_ENV,
      PATH: [join(pyright, '../.bin'), join(gopls, 'bin'), process.env.PATH].join(delimiter),
    },
    config: {
      sandbox: { allowRead: [dirname(pyright)] },
      permissions: { deny: ['edit(locked/**)'] },
      lsp: { ruby: { command: 'no-such-server', extensions: ['.rb'] } },
    },
  };
});

const lsp = (action, path, more) => call('lsp', { action, path, ...more });
const edit = (path, old_string, new_string) => call('edit', { path, old_string, new_string });
const texts = (run) => run.results().map(({ text }) => text);

function start(steps, files, { modules = [], ...options } = {}) {
  const repo = makeRepo({ '.gitignore': 'node_modules\n', ...files });
  mkdirSync(join(repo, 'node_modules'));
  for (const folder of modules) execFileSync('cp', ['-R', folder, join(repo, 'node_modules')]);
  return belay.start(steps, { repo, sandbox: 'on', ...options });
}

const withTypeScript = () => ({ modules: [packageFile('node_modules/typescript')] });

/** Git's id of the tree, which is equal only if every byte is. */
const treeOf = (repo, ref) => git(repo, 'rev-parse', `${ref}^{tree}`);

test.each([
  ['TypeScript 6', typescript, 'src/use1.ts', ['total', 'amount'], withTypeScript],
  ['TypeScript 7', typescript, 'src/use1.ts', ['total', 'amount'], () => ({ modules: [`${typescript7}/.`] })],
  ['Python', python, 'src/use1.py', ['total', 'amount'], () => ({})],
  ['Go', go, 'src/use1.go', ['Total', 'Amount'], () => ({})],
])(
  'in %s a rename passes re-exports, spares a namesake, keeps every other byte, and survives kill -9',
  async (_, project, path, [name, to], options) => {
    const line = project(name)[path].split('\n').length - 1;
    let crashed;
    const renameAndCrash = async () => {
      const processes = await belay.find('runner', 'worker', 'jobs');
      const watcher = watch(join(run.workspace, 'src'));
      // The first sign that the files are being written.
      crashed = new Promise((resolve) => watcher.once('change', resolve)).then(async () => {
        signal(processes, 'SIGKILL');
        watcher.close();
        await kill(processes);
        belay.startWorker();
      });
      return lsp('rename', path, { line, symbol: name, to });
    };
    const run = await start(
      [
        reply(lsp('definition', path, { line, symbol: name }), lsp('diagnostics', path)),
        reply(edit(path, '(1)', '("one")'), edit(path, '("one")', '(1)')),
        renameAndCrash,
      ],
      project(name),
      options(),
    );
    await run.reaches('done');
    await crashed;

    const [definition, diagnostics, broken, mended, renamed] = texts(run);
    expect(definition).toMatch(new RegExp(`^\\w+/sum\\.\\w+:\\d:.*${name}\\(a`));
    expect(diagnostics).toBe('No errors in 1 file.');
    expect(broken).toMatch(new RegExp(`This brought in 1 error:\\n${path}:${line}:.*(string|one)`));
    expect(mended).toMatch(/^Edited [^\n]+$/);
    expect(renamed).toMatch(
      new RegExp(`^Renamed ${name} to ${to}: \\d+ places in 4\\d files.*still on.*namesake\\.\\w+:`, 's'),
    );
    const expected = makeRepo({ '.gitignore': 'node_modules\n', ...project(to) });
    expect(treeOf(run.repo, `belay/${run.id}`)).toBe(treeOf(expected, 'main'));
  },
);

test('in JavaScript with no project file, the server sees what commands change, and is restarted when it dies', async () => {
  const references = lsp('references', 'lib/sum.js', { symbol: 'total' });
  const killTsserver = async () => {
    await kill(
      (await belay.find('jobs')).filter(({ pid }) =>
        readFileSync(`/proc/${pid}/cmdline`).includes('tsserver.js'),
      ),
    );
    return references;
  };
  const run = await start(
    [
      reply(references, lsp('outline', 'lib/sum.js')),
      call('bash', { command: "cp a.js b.js; sed -i '1i //' a.js; touch lib/note" }),
      references,
      killTsserver,
      lsp('rename', 'lib/sum.js', { symbol: 'total', to: 'amount' }),
      lsp('move', 'lib/sum.js', { to: 'lib/math/' }),
      reply(
        lsp('outline', 'a.rb'),
        lsp('outline', 'notes.md'),
        lsp('rename', 'a.js', { line: 1, symbol: 'amount', to: 'b' }),
      ),
      edit('a.js', 'amount(1);', 'amount({{'),
    ],
    {
      'lib/sum.js':
        "const one = require('./one');\r\nfunction total(a) {\r\n  return a + one;\r\n}\r\nmodule.exports = { total };\r\n",
      'lib/one.js': 'module.exports = 1;\n',
      'a.js': "const { total } = require('./lib/sum');\ntotal(1);\n",
      'c.js': "const sum = require('./lib/sum');\nsum.total(1);\n",
      'a.rb': '',
      'notes.md': 'See lib/sum.js.\n',
    },
    withTypeScript(),
  );
  await run.reaches('done');
  const [first, outline, , second, third, renamed, moved, missing, unknown, offLine, broken] = texts(run);
  expect(first).toMatch(/^5 lines in 3 files:\na\.js:1:.*\na\.js:2:total\(1\);\nc\.js:2:.*\nlib\/sum\.js:2:/);
  expect(outline).toContain('2-4\tfunction total');
  expect(second).toMatch(/^7 lines in 4 files:\na\.js:2:.*\nb\.js:1:/s);
  expect(third).toBe(second);
  expect(renamed).toBe(
    'Renamed total to amount: 7 places in 4 files.\na.js: 2\nb.js: 2\nc.js: 1\nlib/sum.js: 2',
  );
  expect(moved).toMatch(/^Moved lib\/sum.js to lib\/math\/sum.js.*\nnotes\.md:1:See lib\/sum/s);
  expect(missing).toMatch(/The ruby server is not installed.*lsp\.ruby/);
  expect(unknown).toMatch(/no language server for \.md files/);
  expect(offLine).toBe('amount is not on line 1. It is on these lines of a.js: 2, 3.');
  expect(broken).toMatch(/^Edited a\.js.*\nSyntax error at a\.js:3/);
  expect(run.landed('b.js')).toBe("const { amount } = require('./lib/math/sum');\namount(1);");
  expect(run.landed('lib/math/sum.js')).toMatch(
    /^const one = require\('\.\.\/one'\);\r\nfunction amount.*\{ amount \}/s,
  );
  expect(run.file('lib/sum.js')).toBeUndefined();
  expect(await belay.find('jobs')).toEqual([]);
});

test('a rename is approved as one diff, and changes no file if a rule denies one of them', async () => {
  const files = {
    'a.py': 'def f(): ...\ndef g(): ...\n',
    'b.py': 'from a import f, g\n',
    'locked/c.py': 'from a import g\n',
  };
  const rename = (symbol) => lsp('rename', 'a.py', { symbol, to: 'h' });
  const run = await start([rename('g'), rename('f')], files, { mode: 'ask' });
  const { id, detail } = await run.asks('tool');
  expect(texts(run)).toEqual([expect.stringMatching(/^Not allowed.*locked/)]);
  expect(detail).toMatch(/\+def h\(\).*\+from a import h, g/s);
  expect(['a.py', 'b.py'].map(run.file)).toEqual([files['a.py'], files['b.py']]);
  await run.session.approve({ request: id });
  await run.reaches('done');
  expect(run.landed('b.py')).toBe('from a import h, g');
});
