// The harm that a chaos run does.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspectRunner, signal } from '../support/processes.ts';

const PARTS = ['cli', 'runner', 'worker', 'server', 'supervisor'];
const AIM_POLL_MS = 30;
const AIM_MS = 15_000;

/** These give the time that recovery takes. A frozen worker is left for the supervisor to find. */
const SINGLES = [
  ...PARTS.map((part) => ({ name: part, parts: [part] })),
  { name: 'worker and server', parts: ['worker', 'server'] },
  { name: 'everything', parts: PARTS },
  { name: 'frozen worker', parts: ['worker'], frozenMs: Infinity },
];

/** A round is a list of strikes. Single ones take turns with series, which come faster than Belay recovers. */
export function planRound(number, random) {
  const timing = () => ({ afterMs: random.between(0, 800), which: random.between(0, 99) });
  if (number % 2) {
    const { name, ...single } = SINGLES[((number - 1) / 2) % SINGLES.length];
    return { name, strikes: [{ ...timing(), ...single }] };
  }

  // Most of a session's time passes between commands, and none runs for a while once the engine is struck.
  const inCommands = Array.from({ length: 3 }, () => ({
    ...timing(),
    afterMs: random.between(0, 300),
    parts: random.chance(0.5) ? ['runner', 'cli'] : ['runner'],
    inCommand: true,
  }));
  const anywhere = Array.from({ length: random.between(6, 10) }, (_, index) => ({
    ...timing(),
    parts: [...new Set([random.pick(PARTS), ...PARTS.filter(() => random.chance(0.3))])],
    frozenMs: random.chance(0.12) ? random.between(100, 5000) : 0,
    inCommand: index === 0 && random.chance(0.5),
  }));
  return { name: 'a random series', strikes: [...inCommands, ...anywhere] };
}

/** Strikes one process of each part. Returns the parts that were alive, and when the frozen ones wake. */
export async function strike(belay, { parts, frozenMs = 0, which, inCommand }) {
  const busy = inCommand ? await busyRunners(belay) : [];
  const victims = [];
  for (const part of parts) {
    const all = part === 'runner' && busy.length > 0 ? busy : await belay.find(part);
    if (all.length > 0) victims.push({ part, ...all[which % all.length] });
  }
  signal(victims, frozenMs ? 'SIGSTOP' : 'SIGKILL');
  const wakes = frozenMs > 0 && frozenMs < Infinity;
  return {
    struck: victims.map(({ part }) => part),
    woken: wakes ? sleep(frozenMs).then(() => signal(victims, 'SIGCONT')) : undefined,
  };
}

/** Waits for a command to be half-way, and returns the runners of those that are. */
async function busyRunners({ paths }) {
  for (const deadline = performance.now() + AIM_MS; performance.now() < deadline; await sleep(AIM_POLL_MS)) {
    const names = readdirSync(paths.workspaces).filter((name) =>
      isHalfWay(join(paths.workspaces, name, 'files')),
    );
    const owners = await Promise.all(names.map((name) => inspectRunner(paths, name).owner()));
    if (owners.some(Boolean)) return owners.filter(Boolean);
  }
  return [];
}

function isHalfWay(root) {
  try {
    const journals = readdirSync(root).filter((name) => name !== '.git');
    return journals.some((name) => /\nbegin .*\n$/.test(readFileSync(join(root, name), 'utf8')));
  } catch {
    return false; // The workspace is being made or removed.
  }
}
