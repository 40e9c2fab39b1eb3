// Finds a runner in the middle of a chosen kind of work, by the command lines of the processes under it.
import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { shellQuote } from '../../activities/system/shell-quote.ts';
import { makeFolder } from '../support/repo.ts';
import { VERIFY } from './tasks.ts';

const POLL_MS = 40;
const PATIENCE_MS = 15_000;

const PLACES = {
  merge: /\/git merge-tree /,
  proof: new RegExp(`^${VERIFY}$`),
  checkpoint: /\/git (update-index|write-tree|commit-tree) /,
  command: /^bash -c echo begin /,
};

/** Git is done in milliseconds, so `PATH` leads to one that first waits, while a strike is being aimed at it. */
export function makeSights() {
  const folder = makeFolder();
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const held = (command) => join(folder, `hold-${command}`);
  const script = `[ -e ${shellQuote(held(''))}"$1" ] && sleep 0.3\nexec ${shellQuote(git)} "$@"`;
  writeFileSync(join(folder, 'git'), `#!/bin/sh\n${script}\n`);
  chmodSync(join(folder, 'git'), 0o755);

  /** Waits for a runner to be in one of `places`. `step` is the git command of a checkpoint at which to hold it. */
  async function aim(belay, places, step) {
    const holds = ['merge-tree', ...(places.includes('checkpoint') ? [step] : [])].map(held);
    for (const file of holds) writeFileSync(file, '');
    try {
      for (
        const deadline = performance.now() + PATIENCE_MS;
        performance.now() < deadline;
        await sleep(POLL_MS)
      ) {
        const found = await look(belay, places);
        if (found) return found;
      }
      return undefined;
    } finally {
      for (const file of holds) rmSync(file);
    }
  }
  return { PATH: folder + delimiter + process.env.PATH, aim };
}

async function look(belay, places) {
  const runners = await belay.find('runner');
  const { stdout } = await promisify(execFile)('ps', ['axww', '-o', 'pid=,ppid=,command='], {
    maxBuffer: Infinity,
  });
  const rows = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)];
  const parents = new Map(rows.map(([, pid, parent]) => [Number(pid), Number(parent)]));
  const runnerOver = (pid) =>
    pid > 1 && (runners.find((one) => one.pid === pid) ?? runnerOver(parents.get(pid)));
  for (const place of places) {
    const runner = rows
      .map(([, pid, , command]) => PLACES[place].test(command) && runnerOver(Number(pid)))
      .find(Boolean);
    if (runner) return { place, runner };
  }
  return undefined;
}
