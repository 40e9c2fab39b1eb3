// The harm that a chaos run does.
import { setTimeout as sleep } from 'node:timers/promises';
import { signal } from '../support/processes.ts';

const PARTS = ['cli', 'runner', 'worker', 'server', 'supervisor'];
const CHECKPOINT_STEPS = ['update-index', 'write-tree', 'commit-tree'];

/** These give the time that recovery takes. A frozen process is left for Belay to find. */
const SINGLES = [
  ...PARTS.map((part) => ({ name: part, parts: [part] })),
  { name: 'worker and server', parts: ['worker', 'server'] },
  { name: 'everything', parts: PARTS },
  { name: 'frozen worker', parts: ['worker'], frozenMs: Infinity },
  { name: 'frozen server', parts: ['server'], frozenMs: Infinity },
  { name: 'frozen runner', parts: ['runner'], frozenMs: Infinity, inside: ['command'] },
];

/** A round is a list of strikes. Single ones take turns with series, which come faster than Belay recovers. */
export function planRound(number, random) {
  const timing = () => ({ afterMs: random.between(0, 800), which: random.between(0, 99) });
  if (number % 2) {
    const { name, ...single } = SINGLES[((number - 1) / 2) % SINGLES.length];
    return { name, strikes: [{ ...timing(), ...single }] };
  }

  // Most of a session's time passes between jobs, and none runs for a while once the engine is struck. Merges and
  // proofs are rare, so they are taken whenever they come.
  const inJobs = ['command', 'checkpoint', 'command', 'checkpoint'].map((place) => ({
    ...timing(),
    afterMs: random.between(0, 300),
    parts: random.chance(0.5) ? ['runner', 'cli'] : ['runner'],
    inside: ['merge', 'proof', place],
  }));
  const anywhere = Array.from({ length: random.between(6, 10) }, (_, index) => ({
    ...timing(),
    parts: [...new Set([random.pick(PARTS), ...PARTS.filter(() => random.chance(0.3))])],
    frozenMs: random.chance(0.12) ? random.between(100, 5000) : 0,
    inside: index === 0 ? ['merge', 'proof', random.pick(['command', 'checkpoint'])] : undefined,
  }));
  return { name: 'a random series', strikes: [...inJobs, ...anywhere] };
}

/** Strikes one process of each part, and the one that it is aimed at. Returns the parts that were alive, the place that was hit, and when the frozen ones wake. */
export async function strike({ belay, sights }, { parts, frozenMs = 0, which, inside }) {
  const aimed =
    inside && (await sights.aim(belay, inside, CHECKPOINT_STEPS[which % CHECKPOINT_STEPS.length]));
  const victims = aimed ? [aimed.owner] : [];
  for (const part of parts.filter((part) => part !== aimed?.owner.part)) {
    const all = await belay.find(part);
    if (all.length > 0) victims.push({ part, ...all[which % all.length] });
  }
  signal(victims, frozenMs ? 'SIGSTOP' : 'SIGKILL');
  const wakes = frozenMs > 0 && frozenMs < Infinity;
  return {
    struck: victims.map(({ part }) => part),
    place: aimed?.place,
    woken: wakes ? sleep(frozenMs).then(() => signal(victims, 'SIGCONT')) : undefined,
  };
}
