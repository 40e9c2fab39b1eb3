import { setTimeout } from 'node:timers/promises';

/** Runs `check` on each piece repeated to 1 MB, where a quadratic pass outlasts the test's time limit. */
export async function forEachMegabyte(pieces, check) {
  for (const piece of pieces) {
    check(`${piece.repeat(Math.ceil(1e6 / piece.length))}x`);
    // The limit is a timer, so it cannot fail a test that never yields.
    await setTimeout();
  }
}
