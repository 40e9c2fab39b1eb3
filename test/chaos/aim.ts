// Finds a runner or the worker in the middle of a chosen kind of work, by the command lines of the processes under it.
import { execFile, execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { shellQuote } from '../../activities/system/shell-quote.ts';
import { makeFolder } from '../support/repo.ts';
import { VERIFY } from './tasks.ts';

const POLL_MS = 40;
const PATIENCE_MS = 15_000;
const MERGE_WAITS_S = 10;

const PLACES = {
  merge: /\/git merge-tree /,
  proof: new RegExp(`^${VERIFY}$`),
  checkpoint: /\/git (update-index|write-tree|commit-tree) /,
  command: /^bash -c echo begin /,
};

/** Git is done in milliseconds, so `PATH` leads to one that can be made to wait first, once. */
export function makeSights() {
  const folder = makeFolder();
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const holdOf = (command) => join(folder, `hold-${command}`);
  const script = `#!/bin/sh
hold=${shellQuote(holdOf(''))}$1
[ -s "$hold" ] && read -r seconds 2>&- <"$hold" && rm "$hold" 2>&- && sleep "$seconds"
exec ${shellQuote(git)} "$@"
`;
  writeFileSync(join(folder, 'git'), script, { mode: 0o755 });
  const hold = (command, seconds) => writeFileSync(holdOf(command), `${seconds}\n`);

  /** Waits for a process to be in one of `places`. `step` is the git command of a checkpoint at which to hold it. */
  async function aim(belay, places, step) {
    const deadline = performance.now() + PATIENCE_MS;
    if (places.includes('checkpoint')) hold(step, 1);
    let found;
    while (!(found = await look(belay, places)) && performance.now() < deadline) await sleep(POLL_MS);
    // Merges are so rare that the next one waits for a later strike to find it.
    if (found?.place === 'checkpoint') hold('merge-tree', MERGE_WAITS_S);
    return found;
  }
  return { PATH: folder + delimiter + process.env.PATH, aim };
}

async function look(belay, places) {
  const [runners, workers] = await Promise.all([belay.find('runner'), belay.find('worker')]);
  const owners = [
    ...runners.map((one) => ({ part: 'runner', ...one })),
    ...workers.map((one) => ({ part: 'worker', ...one })),
  ];
  const { stdout } = await promisify(execFile)('ps', ['axww', '-o', 'pid=,ppid=,command='], {
    maxBuffer: Infinity,
  });
  const rows = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)];
  const parents = new Map(rows.map(([, pid, parent]) => [Number(pid), Number(parent)]));
  const ownerOf = (pid) => pid > 1 && (owners.find((one) => one.pid === pid) ?? ownerOf(parents.get(pid)));
  for (const place of places) {
    const owner = rows
      .map(([, pid, , command]) => PLACES[place].test(command) && ownerOf(Number(pid)))
      .find(Boolean);
    if (owner) return { place, owner };
  }
  return undefined;
}
