// What happens to the disk and to the installed program, rather than to a process.
import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { call, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { filesUnder, makeFolder, writeFiles } from '../support/repo.ts';
import { bash, expectRanOnce, inCommand, release } from '../support/scenes.ts';

const GARBAGE = '\0\0{"half';

describe('after `belay down`, damage to the store and `belay up`', () => {
  const belay = useBelay({ engine: true, byTurn: true });
  let working, records, result, transcript, settings, saved;

  /** The stored content that has all of `texts` in it. */
  function content(...texts) {
    const paths = filesUnder(join(belay.paths.store, 'content'));
    return paths.find((path) => texts.every((text) => readFileSync(path, 'utf8').includes(text)));
  }

  async function parked(name) {
    const replies = [reply(call('read', { path: name }), bash(`touch ${name}`)), say('Done.')];
    const next = () => replies.shift();
    const run = await belay.start([next, next], { mode: 'ask', task: `Make ${name}.` });
    await run.reaches('waiting');
    return run;
  }

  beforeAll(async () => {
    working = await inCommand(belay);
    [records, result, transcript, settings] = await Promise.all(
      ['first', 'second', 'third', 'fourth'].map(parked),
    );
    expect(await belay.cli(['down'])).toMatchObject({ status: 0 });
    expect(await belay.find('supervisor', 'server', 'worker')).toEqual([]);

    const recordOf = ({ id }) => join(belay.paths.store, 'sessions', `${id}.json`);
    const { uuid } = JSON.parse(readFileSync(recordOf(records), 'utf8')).ref;
    for (const path of [
      recordOf(records),
      ...filesUnder(belay.paths.store).filter((one) => one.includes(uuid)),
    ]) {
      (path.endsWith('.jsonl') ? appendFileSync : writeFileSync)(path, GARBAGE);
    }
    rmSync(content('second', '"isError":true'));
    writeFileSync(content('touch third', '"reply"'), GARBAGE);
    const path = content('Make fourth.', '"settings"');
    saved = { path, text: readFileSync(path) };
    writeFileSync(path, GARBAGE);

    await belay.cli(['up']);
    await Promise.all([records, result, transcript, settings].map(({ session }) => session.approve()));
  });

  test('a command that was running has gone on, and is not run again', async () => {
    release(working);
    await expectRanOnce(working);
  });

  test("a session's record, outcomes and torn logs repair themselves", async () => {
    await records.reaches('done');
    expect(await belay.client.list()).toContainEqual(
      expect.objectContaining({ id: records.id, state: 'done' }),
    );
    expect((await belay.cli(['log', records.id])).stdout).toContain('Done.');
  });

  test('the model is told of a result that is missing', async () => {
    await result.reaches('done');
    expect(result.results()[0].text).toMatch(/result is damaged/);
  });

  test('a damaged conversation is named in a request, and goes on from what can be read', async () => {
    const [request] = (await transcript.reaches('waiting')).requests;
    expect(request).toMatchObject({ kind: 'fault', detail: expect.stringContaining(belay.paths.store) });
    await transcript.session.approve();
    await transcript.reaches('done');
    expect(transcript.requests().at(-1).text).toContain('Make third.');
  });

  test('damaged settings are named in a request, and work again once the file is restored', async () => {
    const [request] = (await settings.reaches('waiting')).requests;
    expect(request).toMatchObject({ kind: 'fault', detail: expect.stringContaining(saved.path) });
    writeFileSync(saved.path, saved.text);
    await settings.session.approve();
    await settings.reaches('done');
    expect(settings.landed('fourth')).toBe('');
  });

  describe('and an upgrade', () => {
    const installed = makeFolder();
    const upgraded = (...args) => belay.cli(args, { program: join(installed, 'dist/belay.js') });

    /** Installs a newer build, whose workflow code is this one's after `change`. */
    function upgrade(change) {
      for (const name of ['dist', 'package.json', 'skills'])
        cpSync(packageFile(name), join(installed, name), { recursive: true });
      const builtAt = Date.now();
      writeFiles(installed, {
        'dist/build.json': JSON.stringify({ digest: `build-${builtAt}`, builtAt }),
        'dist/workflows.cjs': change(readFileSync(packageFile('dist/workflows.cjs'), 'utf8')),
      });
    }

    test('a session that a build cannot run shows in `status` and `doctor`, and goes on under one that can', async () => {
      symlinkSync(packageFile('node_modules'), join(installed, 'node_modules'));
      const run = await inCommand(belay);
      const before = await belay.find('supervisor', 'worker');

      upgrade((code) => code.replace('scheduleActivity)(name,', 'scheduleActivity)(name + 2,'));
      expect((await upgraded('status', run.id)).stdout).toContain('Its workflow keeps failing');
      release(run);
      const doctor = await eventually(async () => {
        const found = await upgraded('doctor');
        return found.stdout.includes(`${run.id}: Its workflow keeps failing`) && found;
      });
      expect(doctor.status).toBe(1);

      upgrade((code) => code);
      await upgraded('ls');
      await eventually(() => run.turns().includes(1));
      await expectRanOnce(run);
      expect(await belay.find('supervisor', 'worker')).not.toContainEqual(before[0]);
    });
  });
});

const disk = makeFolder();
const isMounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=32m', 'tmpfs', disk]).status === 0;

(isMounted ? describe : describe.skip)('on a small disk (skipped where a tmpfs cannot be mounted)', () => {
  const belay = useBelay({ engine: true, byTurn: true, env: { BELAY_HOME: join(disk, 'belay') } });
  afterAll(() => spawnSync('umount', ['--lazy', disk]));

  test('a full disk is named, and the session goes on once there is room', async () => {
    const run = await inCommand(belay);
    expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(32 * 2 ** 20))).toThrow(/ENOSPC/);
    release(run);
    await eventually(async () => (await belay.find('jobs')).length === 0);
    const full = expect.stringMatching(/The disk that holds .* is full/);
    expect(await belay.cli(['status', run.id])).toMatchObject({ status: 1, stderr: full });
    expect(await belay.cli(['doctor'])).toMatchObject({ status: 1, stdout: full });

    rmSync(join(disk, 'filler'));
    // Whether the server still had room to open a request depends on its files.
    if ((await run.session.wait()).state === 'waiting') {
      expect((await run.session.approve()).detail).toMatch(/disk is full/);
    }
    await expectRanOnce(run);
  });
});
