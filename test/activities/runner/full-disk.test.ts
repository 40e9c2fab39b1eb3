import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeFiles } from '../../support/repo.ts';
import { eventually } from '../../support/wait.ts';
import { awaitFile, makeRunner } from './fixture.ts';

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('a full disk is named, starts nothing, and the key works once there is room', async () => {
  const { runner, run, job, paths, root, has, read } = makeRunner();
  mkdirSync(paths.folder, { recursive: true });
  const smallDisk = [
    '--die-with-parent',
    '--dev-bind',
    '/',
    '/',
    '--size',
    '200000',
    '--tmpfs',
    dirname(paths.jobs),
  ];
  const program = [process.execPath, 'dist/runner.js', JSON.stringify({ paths, idleMs: 60_000 })];
  const child = spawn('bwrap', [...smallDisk, ...program], { stdio: 'ignore' });
  try {
    await eventually(() => existsSync(paths.socket));
    const filler = `${paths.folder}/filler`;
    const fill = `yes > ${filler} 2>&-; touch full; ${awaitFile('free')}; rm ${filler}; touch freed`;
    await run(fill, { background: true });
    await eventually(() => has('full'));
    await expect(runner.run('key', job('echo ran >> log'))).rejects.toThrow(/^The disk is full/);

    writeFiles(root, { free: '' });
    await eventually(() => has('freed'));
    expect(await runner.run('key', job('echo ran >> log'))).toMatchObject({ code: 0 });
    expect(read('log')).toBe('ran\n');
  } finally {
    child.kill();
    await once(child, 'exit');
  }
});
