// Both generations of Yarn, with a registry on loopback.
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { useBelay } from '../support/belay.ts';
import { fromNpm } from '../support/installs.ts';
import { startRegistry } from '../support/registry.ts';
import { commitFiles, makeRepo, writeFiles } from '../support/repo.ts';

const FILES = {
  '.gitignore': 'node_modules\n.yarn\n.pnp.*\n',
  'package.json': JSON.stringify({ dependencies: { word: '1.0.0' }, scripts: { test: 'node a.js' } }),
  'yarn.lock': '',
  'a.js': 'require("word");\n',
};
const INSTALLS = 'No installed dependencies could be copied, so Belay installs them with yarn.';

function useYarn(name, version) {
  const belay = useBelay(async () => {
    const modules = join(await fromNpm(name, version), ...name.split('/').map(() => '..'));
    const PATH = [join(modules, '.bin'), process.env.PATH].join(delimiter);
    return { byTurn: true, env: { PATH }, config: { sandbox: { allowRead: [dirname(modules)] } } };
  });
  beforeAll(async () => {
    const { host, npmrc } = await startRegistry({ word: { 'index.js': '' } });
    writeFiles(belay.env.HOME, {
      '.npmrc': npmrc,
      '.yarnrc': `registry "http://${host}"\ndisable-self-update-check true\n`,
      '.yarnrc.yml': `npmRegistryServer: http://${host}\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\nnpmMinimalAgeGate: 0\n`,
    });
  });

  /** Installs the project, deletes `lost`, and gives what Belay says of installing in each session. */
  return async (files, lost, sessions = 1) => {
    const repo = makeRepo({ ...FILES, ...files });
    await promisify(execFile)('yarn', [], { cwd: repo, env: { ...belay.env, CI: '' } });
    commitFiles(repo, {});
    rmSync(join(repo, lost), { recursive: true });
    const said = [];
    for (let session = 0; session < sessions; session++) {
      const run = await belay.start([], { repo, sandbox: 'on', verify: 'yarn test' });
      await run.reaches('done');
      said.push(
        new Set((await run.events('note')).map(({ text }) => text).filter((text) => /install/.test(text))),
      );
    }
    return said.map((notes) => [...notes]);
  };
}

describe('Yarn 1', () => {
  const without = useYarn('yarn', '1.22.22');

  test('installs once, and builds the kept packages without their downloads', async () => {
    expect(await without({}, 'node_modules', 2)).toEqual([[INSTALLS], []]);
  });
});

describe('Yarn 4', () => {
  const without = useYarn('@yarnpkg/cli-dist', '4.19.0');

  test.each([
    ['with no .yarnrc.yml is known by its lock file', {}, '.pnp.cjs'],
    [
      'whose node_modules is gone is installed again',
      { '.yarnrc.yml': 'nodeLinker: node-modules\n' },
      'node_modules',
    ],
  ])('a project %s', async (_, files, lost) => {
    expect(await without(files, lost)).toEqual([[INSTALLS]]);
  });
});
