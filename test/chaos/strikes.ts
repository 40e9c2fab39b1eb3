// The harm that a chaos run does.
import { setTimeout as sleep } from 'node:timers/promises';
import { signal } from './rig.ts';

const PARTS = ['cli', 'runner', 'worker', 'server', 'supervisor'];

/** What a round strikes. Each part alone gives its recovery time; the mixtures look for what nobody thought of. */
const ROUNDS = [
  ...PARTS.map((part) => ({ name: part, parts: [part] })),
  { name: 'worker and server', parts: ['worker', 'server'], together: true },
  { name: 'everything', parts: PARTS, together: true },
  { name: 'frozen worker', parts: ['worker'], frozen: true },
];
const MIXTURE = { name: 'a random series', parts: PARTS, isSeries: true };

/** A round is a list of strikes. Those of a series come faster than Belay recovers. */
export function planRound(number, random) {
  const { name, parts, together, frozen, isSeries } =
    number % 2 ? ROUNDS[((number - 1) / 2) % ROUNDS.length] : MIXTURE;
  const strikes = Array.from({ length: isSeries ? random.between(8, 14) : 1 }, () => ({
    afterMs: random.between(0, 1000),
    parts: together ? parts : [...new Set([random.pick(parts), ...parts.filter(() => random.chance(0.25))])],
    // A frozen worker is left for the supervisor to find.
    frozenMs: frozen ? Infinity : isSeries && random.chance(0.15) ? random.between(100, 5000) : 0,
    /** Which of several commands or runners: this fraction of the way along them. */
    which: together ? undefined : random.between(0, 99) / 100,
  }));
  return { name, strikes };
}

/** Returns the parts that were alive to be struck, once for each process, and when the frozen ones wake. */
export async function strike(rig, { parts, frozenMs, which }) {
  const found = await Promise.all(
    parts.map(async (part) => {
      const all = await rig.find(part);
      const chosen = which === undefined ? all : all.slice(Math.floor(which * all.length)).slice(0, 1);
      return chosen.map((identity) => ({ part, identity }));
    }),
  );
  const victims = found.flat().map(({ identity }) => identity);
  signal(victims, frozenMs ? 'SIGSTOP' : 'SIGKILL');
  const wakes = frozenMs > 0 && frozenMs < Infinity;
  return {
    struck: found.flat().map(({ part }) => part),
    woken: wakes ? sleep(frozenMs).then(() => signal(victims, 'SIGCONT')) : undefined,
  };
}
