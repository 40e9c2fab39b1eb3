import { isFrozen, signalIfAlive, type ProcessIdentity } from './process.ts';

const PING_MS = 500;

/** How long a process may leave pings unanswered: briefly if the system shows it stopped, long if it may be busy. */
interface Patience {
  stoppedMs: number;
  silentMs: number;
}

interface Watched {
  /** The process, if there is one just now. */
  find(): ProcessIdentity | undefined | Promise<ProcessIdentity | undefined>;
  /** Resolves to true if it has answered. */
  ping(): Promise<boolean>;
}

/**
 * Kills a process that has stopped answering, so that it is replaced as after a crash. Returns the way to end the watch.
 * It counts pings, not seconds: when a laptop sleeps the watcher sleeps too, and no ping is missed.
 */
export function killIfFrozen(watched: Watched, patience: Patience): () => void {
  let hasAnswered = true;
  let suspect: (Patience & ProcessIdentity) | undefined;

  async function look(): Promise<void> {
    const identity = hasAnswered ? undefined : await watched.find();
    if (identity?.pid !== suspect?.pid) suspect = identity && { ...identity, stoppedMs: 0, silentMs: 0 };
    if (suspect) {
      suspect.silentMs += PING_MS;
      suspect.stoppedMs = isFrozen(suspect) ? suspect.stoppedMs + PING_MS : 0;
      if (suspect.stoppedMs >= patience.stoppedMs || suspect.silentMs >= patience.silentMs)
        signalIfAlive(suspect, 'SIGKILL');
    }
    hasAnswered = false;
    if (await watched.ping()) hasAnswered = true;
  }
  // The next look makes up for one that fails.
  const timer = setInterval(() => void look().catch(() => {}), PING_MS);
  return () => clearInterval(timer);
}
