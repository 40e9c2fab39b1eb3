// A stop lets a git operation finish, since half of one is of no use. If that takes too long, the work is given up.
import { AsyncLocalStorage } from 'node:async_hooks';

const signals = new AsyncLocalStorage<AbortSignal>();

export class GivenUp extends Error {
  constructor() {
    super('The work was given up, because it held up a stop.');
  }
}

/** Runs `work` so that `signal` ends every git process and operation that it starts, however deep in its calls. */
export async function untilGivenUp<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  try {
    return await signals.run(signal, work);
  } catch (error) {
    throw signal.aborted ? new GivenUp() : error;
  }
}

export function giveUpSignal(): AbortSignal | undefined {
  return signals.getStore();
}
