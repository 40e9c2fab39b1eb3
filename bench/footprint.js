// What Belay takes of a machine's memory and disk.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { call } from 'belay-agent/testing';
import { memoryOf, peakMemory, until } from './lab.js';
import { FILES, barrier, bash, begin, read } from './sessions.js';

const SESSIONS = 50;
const JUST_PARKED_MS = 5000;

export async function footprint(lab, row) {
  const now = await activeThenParked(lab);
  const then = await activeThenParked(await lab.ofRelease());
  const against = (what) =>
    `${now[what].toFixed(0)} MB, ${(now[what] / then[what]).toFixed(2)} × 0.1.0 (${then[what].toFixed(0)} MB)`;
  row('All processes, 50 active sessions', against('active'), 'at most 0.5 ×', now.active <= then.active / 2);
  row('The same, 5 s after they have parked', against('parked'), 'at most 700 MB', now.parked <= 700);
}

/** Each session runs a sandboxed command, waits for the model until all do, and then asks a question. */
async function activeThenParked(lab) {
  const repo = lab.repo(FILES);
  const measure = async () => {
    const processes = await lab.find('supervisor', 'server', 'worker', 'runner', 'jobs');
    return memoryOf(processes.map(({ pid }) => pid));
  };
  const goOn = barrier(SESSIONS + 1);
  let waiting = 0;
  const before = ({ turns }) => turns === 1 && (waiting++, goOn());
  const make = (step) => (step === 1 ? bash(step) : call('ask', { question: 'More?' }));
  const runs = await Promise.all(
    Array.from({ length: SESSIONS }, () => begin(lab, repo, 2, make, { before, sandbox: 'on' })),
  );
  await until(() => waiting === SESSIONS);
  const active = await measure();
  goOn();
  await Promise.all(runs.map(({ session }) => untilParked(session)));
  await sleep(JUST_PARKED_MS);
  const parked = await measure();
  await lab.cli('down');
  return { active, parked };
}

async function untilParked(session) {
  for await (const { type } of session.events({ follow: true })) if (type === 'request') return;
}

/** The parked sessions wait for budget before their first reply. */
export async function memory(lab, row) {
  const repo = lab.repo({ 'a.txt': 'text\n' });
  let left = 1000;
  const parkSome = async () => {
    while (left-- > 0) {
      const { session } = await begin(lab, repo, 1, read, { budget: { steps: 0 } });
      await untilParked(session);
    }
  };
  await Promise.all([parkSome(), parkSome(), parkSome()]);

  const active = lab.repo(FILES);
  const before = barrier(SESSIONS);
  const runs = await Promise.all(
    Array.from({ length: SESSIONS }, () => begin(lab, active, 20, read, { before })),
  );
  const done = until(() => runs.every(({ moments }) => moments.length > 20));
  const peak = await peakMemory((await lab.engine()).pids.worker, done);
  row(
    "The worker's memory, 50 active and 1,000 parked sessions",
    `${peak.toFixed(0)} MB`,
    'under 500 MB',
    peak < 500,
  );
}

/** Packs the checkout, and installs that from the registry's libraries as a user would. */
export function install({ folder }, row) {
  const root = fileURLToPath(new URL('..', import.meta.url));
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd: root, encoding: 'utf8', stdio: 'pipe' });
  const packed = run('npm', 'pack', '--silent', '--pack-destination', folder).trim();
  const prefix = join(folder, 'installed');
  run('npm', 'install', '--global', '--prefix', prefix, '--no-audit', '--no-fund', join(folder, packed));
  const size = parseInt(run('du', '-sk', prefix)) / 1024;
  row('Installed size', `${size.toFixed(0)} MB`, 'at most 400 MB', size <= 400);
}
