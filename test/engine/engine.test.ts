import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { belayHome } from '../../activities/system/home.ts';
import { identify } from '../../activities/system/process.ts';
import { installedBuild } from '../../activities/system/build.ts';
import { ask, socketPath } from '../../src/engine/control.ts';
import { supervisorCommand } from '../../src/engine/engine.ts';
import { engineStatus, ensureEngine, launchOnEngine, stopEngine } from '../../src/engine/index.ts';
import { engineEnvironment, startDaemon } from '../../src/engine/processes.ts';
import { readRecord } from '../../src/engine/records.ts';
import { kill } from '../support/processes.ts';
import { makeFolder } from '../support/repo.ts';
import { temporalCli, temporalJson } from '../support/temporal.ts';
import { newUser } from '../support/user.ts';
import { eventually } from '../support/wait.ts';
import { versionLine, writeScript } from './fake-cli.ts';

const KEY = 'sk-test-never-on-disk';
const running = (pids) => Object.values(pids).filter((pid) => identify(pid));
const killPids = (...pids) => kill(pids.map(identify));
const run = promisify(execFile);

describe('one engine through its life', () => {
  const env = newUser({ ANTHROPIC_API_KEY: KEY });
  const home = belayHome(env);
  const upWithout = (pid) =>
    eventually(async () => {
      const { info } = await engineStatus(env);
      return info && !Object.values(info.pids).includes(pid) && info;
    });

  test('asking for its status starts nothing', async () => {
    expect(await engineStatus(env)).toEqual({ state: 'down' });
    expect(await stopEngine(env)).toBe(false);
  });

  test('commands that start at once get one engine', async () => {
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => ensureEngine(env)));
    expect(others).toEqual([first, first]);
    expect(running(first.pids)).toHaveLength(3);
    expect((await fetch(first.temporalUi)).status).toBe(200);
  });

  test('a key reaches no file, environment or command line', async () => {
    const { pids } = await ensureEngine(env, { secrets: [KEY] });
    const { stdout } = await run('ps', ['eww', '-p', Object.values(pids).join(',')]);
    expect(stdout).toContain(`BELAY_HOME=${home.root}`);
    expect(stdout).not.toContain(KEY);
    await expect(run('grep', ['-r', KEY, env.HOME])).rejects.toMatchObject({ code: 1 });
  });

  test('its worker starts a workflow for a command, and survives an id that is taken', async () => {
    const { address, pids } = await ensureEngine(env);
    const workflow = { type: 'nothing', id: 'launched', input: { task: 'Do it.' } };
    expect([await launchOnEngine(env, workflow), await launchOnEngine(env, workflow)]).toEqual([true, false]);
    await temporalJson(address, 'workflow', 'terminate', '-w', 'launched');
    expect((await ensureEngine(env)).pids).toEqual(pids);
  });

  test('a killed server comes back by itself, with its address, its settings and the same worker', async () => {
    const before = await ensureEngine(env);
    await killPids(before.pids.server);
    const { address, pids } = await upWithout(before.pids.server);
    expect([address, pids.worker]).toEqual([before.address, before.pids.worker]);
    const namespace = await temporalJson(address, 'operator', 'namespace', 'describe', '-n', 'default');
    expect(namespace.config.workflowExecutionRetentionTtl).toBe(`${90 * 86_400}s`);
    expect(
      (await temporalJson(address, 'operator', 'search-attribute', 'list')).customAttributes,
    ).toMatchObject({
      BelayState: 'INDEXED_VALUE_TYPE_KEYWORD',
      BelayCost: 'INDEXED_VALUE_TYPE_DOUBLE',
    });
  });

  test.each([
    ['worker', 'server'],
    ['server', 'worker'],
  ])('a frozen %s is replaced, and the %s stays', async (frozen, other) => {
    const { pids } = await ensureEngine(env);
    process.kill(pids[frozen], 'SIGSTOP');
    expect((await upWithout(pids[frozen])).pids[other]).toBe(pids[other]);
    expect(identify(pids[frozen])).toBeUndefined();
  });

  test('a laptop that sleeps wakes to the same processes', async () => {
    const { pids } = await ensureEngine(env);
    for (const pid of Object.values(pids)) process.kill(pid, 'SIGSTOP');
    await sleep(3000); // The sleep itself: longer than a frozen worker is given.
    for (const pid of Object.values(pids)) process.kill(pid, 'SIGCONT');
    expect((await ensureEngine(env)).pids).toEqual(pids);
  });

  test('a socket that was cleared out of /tmp is put back', async () => {
    const { pids } = await ensureEngine(env);
    rmSync(socketPath(home));
    expect((await ensureEngine(env)).pids).toEqual(pids);
  });

  test('a new supervisor adopts the orphaned server and replaces the orphaned worker', async () => {
    const { pids } = await ensureEngine(env);
    await killPids(pids.supervisor);
    expect(await engineStatus(env)).toEqual({ state: 'unsupervised' });
    expect(running(pids)).toEqual([pids.server, pids.worker]);
    expect((await ensureEngine(env)).pids.server).toBe(pids.server);
    expect(running(pids)).toEqual([pids.server]);
  });

  test('a supervisor whose command died before it brought the keys starts no work without them', async () => {
    const { pids } = await ensureEngine(env);
    await killPids(pids.supervisor, pids.worker);
    const options = { env: engineEnvironment(env, home.root), log: join(home.logs, 'supervisor.out') };
    (await startDaemon(await supervisorCommand(env), options)).child.unref();
    await eventually(async () => (await readRecord(home, 'worker')).process.pid !== pids.worker);
    await sleep(1500); // Longer than a worker takes to start.
    expect(await engineStatus(env)).toEqual({ state: 'starting' });
    expect((await ensureEngine(env)).pids.server).toBe(pids.server);
  });

  test('only a newer build finds it outdated', async () => {
    const { builtAt } = await installedBuild();
    const handover = { credentials: [], secrets: [] };
    const askAs = (build) => ask(home, { type: 'ensure', build, handover });
    expect(await askAs({ digest: 'other', builtAt: builtAt + 1 })).toEqual({ state: 'outdated' });
    expect(await askAs({ digest: 'other', builtAt: builtAt - 1 })).toMatchObject({ state: 'up' });
    expect(await askAs({ digest: 'version 1, built just now', builtAt: Date.now() })).toMatchObject({
      state: 'up',
    });
  });

  test('with everything killed and its port taken, it comes back elsewhere with its workflows', async () => {
    const before = await ensureEngine(env);
    await temporalJson(before.address, 'workflow', 'start', '--type', 'any', '-t', 'unserved', '-w', 'kept');
    await killPids(...Object.values(before.pids));
    const squatter = createServer().on('error', () => {});
    squatter.listen(Number(before.address.split(':')[1]), '127.0.0.1');
    const { address } = await ensureEngine(env).finally(() => squatter.close());
    expect(address).not.toBe(before.address);
    const { workflowExecutionInfo } = await temporalJson(address, 'workflow', 'describe', '-w', 'kept');
    expect(workflowExecutionInfo.status).toBe('WORKFLOW_EXECUTION_STATUS_RUNNING');
  });

  test('its log is a line of JSON for each event', () => {
    const lines = readFileSync(join(home.logs, 'supervisor.log'), 'utf8').trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).message)).toContain('The Temporal server ended');
  });

  test('stopping it leaves no process', async () => {
    const { pids } = await ensureEngine(env);
    expect(await stopEngine(env)).toBe(true);
    expect(running(pids)).toEqual([]);
    expect(await engineStatus(env)).toEqual({ state: 'down' });
  });

  test('its own copy of Temporal opens the database when the one that made it has changed', async () => {
    const cli = writeScript(join(env.HOME, 'newer'), versionLine('1.40.0'));
    const own = join(home.engine, 'temporal');
    expect((await ensureEngine({ ...env, BELAY_TEMPORAL_CLI: cli })).temporalCli).toBe(own);
    await stopEngine(env);
    rmSync(own);
    await expect(ensureEngine({ ...env, BELAY_TEMPORAL_CLI: cli })).rejects.toThrow(
      /holds 1\.40.*cannot migrate/,
    );
  });
});

test('upgrading `temporal` on PATH does not stop the engine', async () => {
  const folder = makeFolder();
  const env = newUser({ BELAY_TEMPORAL_CLI: undefined, PATH: `${folder}:${process.env.PATH}` });
  const onPath = writeScript(join(folder, 'temporal'), `exec ${temporalCli} "$@"`);
  const before = await ensureEngine(env);
  expect(before.temporalCli).toBe(onPath);
  await temporalJson(before.address, 'workflow', 'start', '--type', 'any', '-t', 'unserved', '-w', 'kept');
  await stopEngine(env);
  writeScript(onPath, versionLine('1.40.0'));
  const { address } = await ensureEngine(env);
  expect(await temporalJson(address, 'workflow', 'describe', '-w', 'kept')).toHaveProperty(
    'workflowExecutionInfo',
  );
});

test('the cause of a crash loop reaches the user, and nothing is left running', async () => {
  const env = newUser();
  const cli = writeScript(join(env.HOME, 'broken'), `${versionLine()}\necho 'no space left' >&2; exit 7`);
  await expect(ensureEngine({ ...env, BELAY_TEMPORAL_CLI: cli })).rejects.toThrow(
    /Temporal server keeps failing.*status 7.*no space left/s,
  );
  expect(await engineStatus(env)).toEqual({ state: 'down' });
});
