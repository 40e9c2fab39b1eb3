import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { writeScript } from '../../../engine/fake-cli.ts';
import { git, makeFolder, makeRepo, writeFiles } from '../../../support/repo.ts';
import { makeRunner } from '../fixture.ts';

// A sandbox hides all of /tmp, so only a folder elsewhere shows that the other rules hold.
let visible;
beforeEach(() => (visible = mkdtempSync(join(userInfo().homedir, '.belay-test-'))));
afterEach(() => rmSync(visible, { recursive: true }));

test('only the workspace, its temp and cache folders and what the user opened can be written', async () => {
  const { run, policy, root, folder } = makeRunner();
  writeFiles(visible, { 'open/keep': '' });
  const sandbox = policy({ settings: { allowWrite: [join(visible, 'open')] } });
  const targets = [
    'in',
    '$TMPDIR/in',
    '$XDG_CACHE_HOME/in',
    `${visible}/open/in`,
    '../out',
    `${visible}/out`,
  ];
  await run(targets.map((path) => `echo x > ${path}`).join('\n'), { sandbox });
  const inside = [root, join(folder, 'tmp'), join(folder, 'cache'), join(visible, 'open')];
  expect(inside.filter((path) => !existsSync(join(path, 'in')))).toEqual([]);
  expect([folder, visible].filter((path) => existsSync(join(path, 'out')))).toEqual([]);
});

test("credentials, Belay's state, other workspaces and denied files cannot be read", async () => {
  const { run, policy, root, home } = makeRunner();
  const hidden = [
    '.ssh/id',
    '.aws/credentials',
    '.netrc',
    '.pgpass',
    '.docker/config.json',
    'state/store/a',
    'state/workspaces/b/c',
    'diary/d',
  ];
  writeFiles(visible, { ...Object.fromEntries(hidden.map((name) => [name, `${name}\n`])), notes: 'notes\n' });
  writeFiles(root, { 'secrets/a': 'a\n', 'deep/er/b.pem': 'b\n', code: 'code\n' });
  const sandbox = policy({
    userHome: visible,
    home: { ...home, root: join(visible, 'state') },
    settings: { denyRead: ['~/diary'] },
    denyReadGlobs: ['secrets/**', '**/*.pem'],
  });
  const command = `exec 2>&-; cat secrets/a deep/er/b.pem code; cd ${visible}; cat ${hidden.join(' ')} notes`;
  expect((await run(command, { sandbox })).output).toBe('code\nnotes\n');
});

test("sockets outside cannot be reached, the runner's included, but a command's own can", async () => {
  const { run, policy, paths } = makeRunner();
  const sockets = [join(makeFolder(), 's'), join(visible, 's')];
  const servers = sockets.map((path) => createServer().listen(path));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const command = `for s in ${sockets.join(' ')} ${paths.socket}; do [ -S $s ] && echo $s; done
    node -e 'const path = os.tmpdir() + "/s"
      net.createServer((c) => c.end("own")).listen(path).unref(); net.connect(path).pipe(process.stdout)'`;
  const { output } = await run(command, { sandbox: policy() });
  for (const server of servers) server.close();
  expect(output).toBe('own');
});

test('a socket that goes away just as the sandbox starts does not cost the command', async () => {
  const socket = join(visible, 's');
  const server = createServer().listen(socket);
  await once(server, 'listening');
  const { PATH } = process.env;
  writeScript(
    join(visible, 'bwrap'),
    `case "$*" in *${socket}*) rm ${socket};; esac; PATH='${PATH}' exec bwrap "$@"`,
  );
  process.env.PATH = `${visible}:${PATH}`;
  try {
    const { run, policy } = makeRunner();
    expect(await run('echo ran', { sandbox: policy() })).toMatchObject({ output: 'ran\n' });
    expect(existsSync(socket)).toBe(false);
  } finally {
    process.env.PATH = PATH;
    server.close();
  }
});

test('in place, .git and .belay are protected and nothing is planted in the checkout', async () => {
  const { run, policy, folder } = makeRunner();
  const root = makeRepo({ a: 'one' });
  const sandbox = policy({ workspace: { folder, root, inPlace: true } });
  const command = 'exec 2>&-; echo two > a; touch .git/x .belay/config.json; mv .git moved; git status -s';
  expect((await run(command, { cwd: root, sandbox })).output).toBe(' M a\n');
  expect([git(root, 'status', '-s'), existsSync(join(root, '.git/x'))]).toEqual([' M a', false]);
});

test('a read-only command cannot write, and leaves background jobs running', async () => {
  const { run, runner, job, policy, root, has } = makeRunner();
  writeFiles(root, { a: 'text' });
  await runner.run('server', job('sleep 999', { background: true, sandbox: policy() }));
  const { output } = await run('touch b 2>&-; cat a', { sandbox: policy({ readOnly: true }) });
  expect([output, has('b'), (await runner.watch('server')).status]).toEqual(['text', false, 'running']);
});

test('a command that kills its sandbox is lost, and the next gets a new one', async () => {
  const { run, policy } = makeRunner();
  expect(await run('kill -9 $PPID; sleep 999', { sandbox: policy() })).toMatchObject({ status: 'lost' });
  expect(await run('ulimit -u', { sandbox: policy() })).toMatchObject({
    output: expect.stringMatching(/^\d+/),
  });
});
