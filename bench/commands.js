// How long a person waits for Belay to start, and to come back.
import { setTimeout as sleep } from 'node:timers/promises';
import { fault, say } from 'belay-agent/testing';
import { finished, inTurns, until } from './lab.js';
import { FILES, TASK, begin } from './sessions.js';

const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
const against = (now, then) => `${seconds(now)}, ${(now / then).toFixed(2)} × 0.1.0 (${seconds(then)})`;

export async function commands(lab, row) {
  const [up, upThen] = await inTurns([lab, await lab.ofRelease()], 7, toFirstRequest);
  row(
    '`belay run` to the first model request, engine up',
    against(up, upThen),
    'at most 0.5 ×',
    up <= upThen / 2,
  );
  const [down] = await inTurns([lab], 3, () => lab.cli('down').then(() => toFirstRequest(lab)));
  row('The same, engine down', seconds(down), 'under 5 s', down < 5000);
  const [ls] = await inTurns([lab], 7, async () => {
    const started = performance.now();
    await lab.cli('ls');
    return performance.now() - started;
  });
  row('`belay ls`', seconds(ls), 'under 0.5 s', ls < 500);
}

async function toFirstRequest(lab) {
  let asked;
  const id = lab.scripted(() => ((asked = performance.now()), say('Done.')));
  const repo = lab.repo(FILES);
  const started = performance.now();
  await lab.cli('run', TASK, '--id', id, '--repo', repo);
  return asked - started;
}

export async function recovery(lab, row) {
  const [now, then] = await inTurns([lab, await lab.ofRelease()], 7, afterKill);
  row(
    'From `kill -9` of the worker, in a reply, to the next request',
    against(now, then),
    'at most 0.33 ×',
    now <= then / 3,
  );
}

async function afterKill(lab) {
  const { session, moments } = await begin(lab, lab.repo(FILES), 1, fault.stall);
  await until(() => moments.length > 0);
  const { worker } = (await lab.engine()).pids;
  // At any point between two heartbeats.
  await sleep(Math.random() * 1000);
  process.kill(worker, 'SIGKILL');
  const killed = performance.now();
  await finished(session);
  return moments[1] - killed;
}
