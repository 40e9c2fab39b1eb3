// With npm alone, and a private registry on loopback.
import { call, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { startRegistry } from '../support/registry.ts';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';

const TOKEN = 'private-registry-token';
const belay = useBelay({ byTurn: true });
let registry;

beforeAll(async () => {
  registry = await startRegistry({ old: { 'index.js': '' }, new: { 'index.js': '' } }, TOKEN);
  writeFiles(belay.env.HOME, { '.npmrc': registry.npmrc });
});

const manifest = (...names) =>
  JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, '1.0.0'])) });
const project = () =>
  makeRepo({ '.gitignore': 'node_modules\n', 'package.json': manifest('old'), 'a.js': 'require("old");\n' });
const options = { sandbox: 'on', verify: 'node a.js' };

test('a private registry serves the install, once for all workspaces, and its token reaches no command', async () => {
  const repo = project();
  const steps = [bash(`cat ~/.npmrc ${belay.env.HOME}/.npmrc | rev; env | rev; npm view old`)];
  const first = await belay.start(steps, { repo, ...options });
  await first.reaches('done');
  expect(first.results()[0].text).toContain('E401');
  expect(first.results()[0].text).not.toContain([...TOKEN].reverse().join(''));
  expect((await first.events('note')).map(({ text }) => text)).toContainEqual(
    'No installed dependencies could be copied, so Belay installs them with npm.',
  );

  const before = registry.downloads.length;
  await (await belay.start([], { repo, ...options })).reaches('done');
  expect(registry.downloads).toHaveLength(before);
});

test("a library that a campaign's first task adds is installed for its units and their landing", async () => {
  const script = ({ session, turns }) => {
    if (turns > 0) return say('Done.');
    return session.includes('before')
      ? call('write', { path: 'package.json', content: manifest('old', 'new') })
      : call('write', { path: 'a.js', content: 'require("new");\n' });
  };
  const run = await belay.start(script, {
    ...{ kind: 'campaign', repo: project(), ...options },
    ...{ each: 'a.js', before: 'Install the new library.', canary: 0 },
  });
  await run.reaches('done');
  expect(run.landed('a.js')).toBe('require("new");');
});

test('a lock file that lacks what the manifest asks for fails verify, as it would on a fresh clone', async () => {
  const lock = JSON.stringify({ lockfileVersion: 3, packages: { '': {} } });
  const files = {
    '.gitignore': 'node_modules\n',
    'package.json': manifest(),
    'package-lock.json': lock,
    'a.js': '',
  };
  const steps = [
    call('write', { path: 'package.json', content: manifest('new') }),
    say('Done.'),
    call('ask', { question: '?' }),
  ];
  const run = await belay.start(steps, { files, ...options });
  await run.asks('question');
  expect(run.requests().at(-1).lastUserText).toContain('The lock file is out of date.');
});
