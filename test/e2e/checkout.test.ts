// The workspace stands in for the checkout, and the user's home stays closed.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, reply } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { commitFiles, git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';
import { serve } from '../support/serve.ts';

const belay = useBelay({ byTurn: true, config: { sandbox: { allowRead: ['~/.mytool'] } } });

async function results(calls, options) {
  const run = await belay.start([reply(...calls)], { sandbox: 'on', ...options });
  await run.reaches('done');
  return { run, texts: run.results().map(({ text }) => text) };
}

const notes = async (run) => (await run.events('note')).map(({ text }) => text).join('\n');

test("commands run at the checkout's path, on the workspace's files, and file tools take either path", async () => {
  const repo = makeRepo({ 'a.txt': 'one\n', '.gitignore': '.env\n' });
  git(repo, 'remote', 'add', 'origin', 'https://me:remote-token@forge.invalid/x.git');
  writeFiles(repo, { '.env': 'KEY=local-secret' });
  const { run, texts } = await results(
    [
      call('write', { path: join(repo, 'a.txt'), content: 'two\n' }),
      bash(`pwd; echo "CI=$CI"; cat ${repo}/a.txt; git log --format=%s; git status --short`),
      bash(
        `cat ${repo}/.env; grep -Rs remote-token ${repo} $(dirname $(dirname $(cat .git/objects/info/alternates)))`,
      ),
      call('read', { path: join(repo, '.env') }),
    ],
    { repo },
  );
  expect(texts[1]).toBe(`${repo}\nCI=1\ntwo\nStart\n M a.txt`);
  expect(texts.join()).not.toMatch(/local-secret|me:remote-token/);
  expect([run.landed('a.txt'), readFileSync(join(repo, 'a.txt'), 'utf8')]).toEqual(['two', 'one\n']);
  expect(await notes(run)).toContain('Left out of the workspace: .env.');
});

describe.each(['on', 'off'])('with the sandbox %s', (sandbox) => {
  test("dependencies that lead back to the checkout run the workspace's code, and a neighbour is found", async () => {
    const top = makeFolder();
    const repo = join(top, 'app');
    writeFiles(top, { 'shared/index.js': 'exports.word = "shared"', 'modules/.keep': '' });
    mkdirSync(repo);
    git(repo, 'init', '--quiet', '--initial-branch=main');
    commitFiles(repo, {
      '.gitignore': 'node_modules\n',
      'package.json': '{"dependencies": {"shared": "file:../shared"}}',
      'lib/index.js': 'exports.word = "old"',
    });
    symlinkSync(join(top, 'modules'), join(repo, 'node_modules'));
    symlinkSync(join(repo, 'lib'), join(top, 'modules/lib'));
    const { texts } = await results(
      [
        bash(
          `sed -i s/old/new/ lib/index.js; node -p 'require("lib").word + " " + require("../shared").word'`,
        ),
        bash('pwd'),
      ],
      { repo, sandbox },
    );
    expect(texts[0]).toBe('new shared');
    expect(texts[1]).not.toMatch(/[. ]/);
  });
});

test("the home's hidden files are closed, but for tools, settings without their credentials, and allowRead", async () => {
  const { HOME } = belay.env;
  const closed = ['.bashrc', '.my.cnf', '.s3cfg', '.config/anything/new', '.local/share/app/token'];
  writeFiles(HOME, {
    ...Object.fromEntries(closed.map((path) => [path, 'home-secret'])),
    '.yarnrc.yml': 'npmAuthToken: home-secret\nenableColors: false\n',
    '.m2/settings.xml':
      '<settings><servers><server><password>home-secret</password></server></servers></settings>',
    '.gradle/gradle.properties': 'nexusUser=home-secret\n',
    '.mytool/rc': 'opened\n',
    '.nvm/alias': 'tool\n',
  });
  const { texts } = await results(
    [
      // Reversed, so that masking cannot be what hides it.
      bash(`grep -Rhs "home-sec" ~/.[a-z]* ${HOME}/.[a-z]* | rev`),
      bash(`cat ~/.mytool/rc ${HOME}/.nvm/alias; grep . ~/.yarnrc.yml; touch ~/.nvm/x 2>&-`),
      call('read', { path: '~/.bashrc' }),
      call('read', { path: '~/.mytool/rc' }),
    ],
    { mode: 'auto' },
  );
  expect(texts[0]).not.toContain('terces');
  expect(texts[1]).toMatch(/^opened\ntool\nenableColors: false\n/);
  expect(texts[2]).toContain('sandbox.allowRead');
  expect(texts[3]).toContain('opened');
  expect(existsSync(join(HOME, '.nvm/x'))).toBe(false);
});

test('a refused local port names allowPorts', async () => {
  const { port } = await serve((_, response) => response.end());
  const { texts } = await results([bash(`node -e 'net.connect(${port}, "127.0.0.1")'`)]);
  expect(texts[0]).toContain(`localhost:${port}. The user can open it with sandbox.allowPorts`);
});
