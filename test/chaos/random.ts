import { createHash } from 'node:crypto';

/** A stream of choices that depends only on `seed`. */
export function seeded(seed) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  return {
    between,
    chance: (odds) => fraction() < odds,
    pick: (items) => items[between(0, items.length - 1)],
  };
}
