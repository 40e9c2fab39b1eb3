import { once } from 'node:events';
import { cpSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { call } from '../../src/testing/index.ts';
import { eventually, kill, useBelay } from '../support/belay.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';

const belay = useBelay({ worker: false, byTurn: true });

async function workerOfBuild(digest) {
  const installed = makeFolder();
  for (const name of ['dist', 'package.json', 'skills'])
    cpSync(packageFile(name), join(installed, name), { recursive: true });
  symlinkSync(packageFile('node_modules'), join(installed, 'node_modules'));
  writeFiles(installed, { 'dist/build.json': JSON.stringify({ digest, builtAt: Date.now() }) });
  const worker = belay.launchWorker({ program: join(installed, 'dist/belay.js') });
  await eventually(() => worker.stderr.includes('Working on'));
  return { installed, stop: () => (worker.child.kill(), once(worker.child, 'exit')) };
}

test('a worker and its runners need no installed file, and their copy goes only when the last of them has', async () => {
  const copies = () => readdirSync(belay.paths.builds).sort();
  const first = await workerOfBuild('first');
  rmSync(join(first.installed, 'dist'), { recursive: true });
  const run = await belay.start([bash('echo two > a.txt; sleep 600 &'), call('ask', { question: 'Done?' })], {
    sandbox: 'on',
  });
  await run.asks('question');
  await first.stop();

  const second = await workerOfBuild('second');
  expect(copies()).toEqual(['first', 'second']);
  await run.session.approve();
  await run.reaches('done');
  expect(run.landed('a.txt')).toBe('two');

  await second.stop();
  await kill(await belay.find('runner'));
  await workerOfBuild('third');
  expect(copies()).toEqual(['third']);
});
