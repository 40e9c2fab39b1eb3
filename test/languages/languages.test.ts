import { execFileSync } from 'node:child_process';
import { mkdirSync, watch } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { call, reply, say } from '../../src/testing/index.ts';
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
    env: { ...TOOLCHAIN_ENV, PATH: [join(pyright, '../.bin'), join(gopls, 'bin'), process.env.PATH].join(delimiter) },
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
    console.log(texts(run).join('\n---\n'));
    expect(definition).toMatch(new RegExp(`^\\w+/sum\\.\\w+:\\d:.*${name}\\(a`));
    expect(diagnostics).toBe('No errors in 1 file.');
    expect(renamed).toMatch(new RegExp(`^Renamed ${name} to ${to}: \\d+ places in 4\\d files.*still on.*namesake\\.\\w+:`, 's'));
    const expected = makeRepo({ '.gitignore': 'node_modules\n', ...project(to) });
    console.log(git(run.repo,'diff','main',`belay/${run.id}`,'--','src/awkward*','src/short*','src/index*','src/barr*','src/__*'));
    expect(treeOf(run.repo, `belay/${run.id}`)).toBe(treeOf(expected, 'main'));
  },
);
