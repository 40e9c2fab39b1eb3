// The supervisor's process: `node supervisor.js TEMPORAL_CLI`, with BELAY_HOME set.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyBuild, installedBuild } from '../../activities/system/build.ts';
import { messageOf } from '../../activities/system/errors.ts';
import { belayHome } from '../../activities/system/home.ts';
import { identify } from '../../activities/system/process.ts';
import { fileLogger, rotate } from '../worker/log.ts';
import { claim, claimHolder } from './claim.ts';
import { serve, socketPath, type Answer, type Question } from './control.ts';
import { makeEngineFolders, readRecord } from './records.ts';
import { Supervisor } from './supervisor.ts';

const ROUND_MS = 1000;

const home = belayHome(process.env);
await makeEngineFolders(home);
const self = identify(process.pid);
if (!self || !(await claim(home, self))) process.exit(0);

const log = fileLogger(join(home.logs, 'supervisor.log'));
const [build, saved] = await Promise.all([installedBuild(), readRecord(home, 'credentials')]);
const copy = await copyBuild(home);
const supervisor = new Supervisor({ home, cli: String(process.argv[2]), build, copy, log, saved });
const answer = (question: Question): Promise<Answer> => supervisor.answer(question);

async function stop(): Promise<never> {
  log.info('Stopping');
  await supervisor.stop();
  await rm(socketPath(home), { force: true });
  process.exit(0);
}
process.on('SIGTERM', () => void stop()).on('SIGINT', () => void stop());

let listener = await serve(home, answer);
for (;;) {
  await sleep(ROUND_MS);
  try {
    // The claim is lost only when the home is deleted, and then there is nothing left to serve.
    if ((await claimHolder(home))?.pid !== process.pid) await stop();
    // Systems clear old files out of /tmp.
    if (!existsSync(socketPath(home))) {
      listener.close();
      listener = await serve(home, answer);
    }
    await supervisor.followServer();
    for (const output of ['server.log', 'worker.out']) rotate(join(home.logs, output));
  } catch (error) {
    log.error('Upkeep failed', { cause: messageOf(error) });
  }
}
