import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readHostLog } from '../../activities/jobs/hosts/host-log.ts';
import { openStore } from '../../activities/store/open.ts';
import { getRecord } from '../../activities/store/sessions.ts';
import { call, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { startPostgres } from '../support/postgres.ts';
import { commitFiles, git, makeFolder, makeRemote } from '../support/repo.ts';

const env = { BELAY_HOST_TIMEOUT: '3s', BELAY_STORE_URL: '' };
let postgres;
let hosts = [];

beforeAll(async () => {
  postgres = await startPostgres();
  env.BELAY_STORE_URL = postgres.url;
});
// Its home is the user's laptop, on which nothing runs.
const belay = useBelay({ env, worker: false });
beforeAll(async () => {
  hosts = await Promise.all([belay.startHost(), belay.startHost()]);
});
afterAll(() => postgres.stop());

const bash = (command) => call('bash', { command });
const write = (path, content) => call('write', { path, content });

async function hostOf(run) {
  const { host } = await run.session.status();
  return hosts.find(({ name }) => name === host);
}

test('a session is sandboxed if its worker can do that, whatever the laptop can do', async () => {
  const PATH = makeFolder();
  symlinkSync(execFileSync('which', ['git'], { encoding: 'utf8' }).trim(), join(PATH, 'git'));
  const outside = join(makeFolder(), 'outside');
  const id = `laptop-${process.pid}`;
  belay.script(id, [bash(`touch ${outside}; echo ran`), say('Done.')]);
  const args = ['run', 'Try it', '--id', id, '--repo', makeRemote().url];
  const { status, stdout, stderr } = await belay.cli(args, { env: { PATH } });
  expect([status, existsSync(outside)]).toEqual([0, false]);
  expect(stdout).toContain('│ ran');
  expect(stdout + stderr).not.toContain('asks first');
});

test('a session on a URL stays on one host, pushes only its branch, and can be synced and forked', async () => {
  const remote = makeRemote();
  const refs = () => git(remote.dir, 'for-each-ref', '--format=%(refname)').split('\n');
  const script = ({ session, turns }) => {
    if (session.includes('.')) return turns === 0 ? bash('cp ignored.log b.txt') : say('Copied.');
    const steps = [
      bash('echo ignored.log > .gitignore; echo two > ignored.log'),
      call('delegate', { agent: 'coder', task: 'Copy it.' }),
    ];
    return steps[turns] ?? say('Done.');
  };
  const run = await belay.start(script, { repo: remote.url, verify: 'test -f b.txt' });
  const status = await run.reaches('done');
  expect(status.repo).toBe(remote.url);
  expect(status.workspace.startsWith((await hostOf(run)).env.HOME)).toBe(true);
  expect(refs()).toEqual([`refs/heads/belay/${run.id}`, 'refs/heads/main']);
  expect(git(remote.dir, 'show', `belay/${run.id}:b.txt`)).toBe('two');
  expect((await belay.cli(['diff', run.id])).stdout).toContain('+two');
  await expect(run.session.merge()).rejects.toThrow(`pushes its work to belay/${run.id}`);

  // A colleague adds to the base, and to the session's own branch.
  const colleague = makeFolder();
  git(colleague, 'clone', '--quiet', remote.url, '.');
  commitFiles(colleague, { 'c.txt': 'new\n' });
  git(colleague, 'push', '--quiet', 'origin', 'main');
  git(colleague, 'switch', '--quiet', `belay/${run.id}`);
  const theirs = commitFiles(colleague, { 'd.txt': 'theirs\n' });
  git(colleague, 'push', '--quiet');
  await run.session.sync();
  expect((await run.reaches('done')).notice).toBeUndefined();
  expect(git(remote.dir, 'rev-parse', `belay/${run.id}^`)).toBe(theirs);

  const id = `${run.id}-fork`;
  belay.script(id, [say('Done.')]);
  await run.session.fork({ id, message: 'Finish.' });
  await (await belay.follow(id, remote.dir)).reaches('done');
  expect(git(remote.dir, 'ls-tree', '--name-only', `belay/${id}`)).toBe(
    '.gitignore\na.txt\nb.txt\nc.txt\nd.txt',
  );
});

test("a campaign's units spread over the hosts, and land together", async () => {
  const names = ['a.txt', 'b.txt', 'c.txt'];
  const remote = makeRemote(Object.fromEntries([...names, 'easy.txt'].map((name) => [name, 'old\n'])));
  // The first two meet in one file, so one of them is sent back with a merge that the campaign's host has made.
  const both = gate();
  const script = async ({ text, results, turns }) => {
    const unit = /^Convert (.*)$/m.exec(text)[1];
    if (results.length > 0) return say('Converted.');
    if (unit === 'b.txt') both.open();
    await both.opened;
    const shared = unit === 'c.txt' ? 'true' : `echo ${turns === 0 ? unit : 'settled'} > shared`;
    return bash(`grep -q scripted ${unit} && echo "$BELAY_HOME" > ${unit}; ${shared}`);
  };
  const options = { kind: 'campaign', task: 'Convert {unit}', each: '*.txt', parallel: 2, verify: 'true' };
  const codemod = 'echo scripted >> {unit}; test {unit} = easy.txt';
  const run = await belay.start(script, { repo: remote.url, script: codemod, ...options });
  expect((await run.reaches('done')).units).toMatchObject({ total: 4, landed: 4 });
  const landed = (path) => git(remote.dir, 'show', `belay/${run.id}:${path}`);
  expect([...new Set(names.map(landed))].sort()).toEqual(hosts.map(({ home }) => home).sort());
  expect([landed('shared'), landed('easy.txt')]).toEqual(['settled', 'old\nscripted']);
  expect(git(remote.dir, 'rev-list', '--count', `main..belay/${run.id}`)).toBe('4');
});

test('a URL that cannot work is refused before anything starts', async () => {
  const start = (repo, options = {}) => belay.client.start({ task: 'Do it.', repo, ...options });
  const remote = makeRemote();
  git(remote.dir, 'branch', 'belay/taken');
  await expect(start(remote.url, { id: 'taken' })).rejects.toThrow('has a branch belay/taken already');
  await expect(start(remote.url, { inPlace: true })).rejects.toThrow('need a checkout');
  await expect(start(`${remote.url}/absent`)).rejects.toThrow('git clone failed');
  await expect(start(`file://me:token@${remote.dir}`)).rejects.toThrow('holds credentials');
});

test('a host that returns late changes nothing', async () => {
  const remote = makeRemote();
  const flags = makeFolder();
  const slow = `touch ${flags}/started; until test -f ${flags}/go; do sleep 0.05; done; echo late > late.txt`;
  const run = await belay.start(
    [write('a.txt', 'first\n'), bash(slow), write('b.txt', 'newer\n'), say('Done.')],
    {
      repo: remote.url,
    },
  );
  await eventually(() => existsSync(join(flags, 'started')));
  const late = await hostOf(run);

  // The workspace moves under the command, as it would have while its host was cut off.
  const store = await openStore(undefined, env);
  const logbook = await readHostLog(store, (await getRecord(store, run.id)).ref.uuid);
  const [[workspace, stay]] = logbook.holders;
  await logbook.add({ ...stay, epoch: stay.epoch + 1, host: hosts.find((host) => host !== late).name });
  const refs = { [`refs/belay/${run.id}/tip`]: 'f'.repeat(40) };
  await logbook.add({
    kind: 'shipment',
    workspace,
    epoch: stay.epoch,
    mirror: 'late',
    refs,
    pack: ['absent'],
  });
  await store.close();
  writeFileSync(join(flags, 'go'), '');

  expect((await run.reaches('done')).host).not.toBe(late.name);
  expect(run.results()[1].text).toContain('was lost');
  expect(git(remote.dir, 'ls-tree', '--name-only', `belay/${run.id}`)).toBe('a.txt\nb.txt');
  expect(git(remote.dir, 'show', `belay/${run.id}:a.txt`)).toBe('first');
});

test('when a host is gone for good another carries on, and its command is lost rather than rerun', async () => {
  const remote = makeRemote();
  const runs = join(makeFolder(), 'runs');
  const run = await belay.start(
    [
      bash('head -c 4000000 /dev/urandom > big.bin; git hash-object big.bin > big.sum'),
      bash(`echo ran >> ${runs}; sleep 600`),
      bash('cat set-up.log; git hash-object big.bin | diff - big.sum'),
      say('Done.'),
    ],
    { repo: remote.url, setup: 'echo set up > set-up.log' },
  );
  await eventually(() => existsSync(runs));
  const gone = await hostOf(run);
  await gone.vanish();

  const status = await run.reaches('done');
  expect(status.workspace.startsWith(hosts.find((host) => host !== gone).env.HOME)).toBe(true);
  expect(readFileSync(runs, 'utf8')).toBe('ran\n');
  expect(run.results().slice(1)).toMatchObject([
    { isError: true, text: expect.stringMatching(/rebuilt.*was lost.*not been run again/s) },
    { isError: false, text: 'set up' },
  ]);
  expect(git(remote.dir, 'rev-parse', `belay/${run.id}:big.bin`)).toBe(
    git(remote.dir, 'show', `belay/${run.id}:big.sum`),
  );
  expect(await run.events('note')).toContainEqual(
    expect.objectContaining({ text: expect.stringContaining(`${gone.name} is gone`) }),
  );
});
