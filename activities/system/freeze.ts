import { isFrozen, signalIfAlive, type ProcessIdentity } from './process.ts';

const PING_MS = 500;
/** A process that runs but does not answer may only be busy, so it gets far longer than one that is stopped. */
const HUNG_MS = 60_000;

interface Watched {
  /** The process, if there is one just now. */
  find(): ProcessIdentity | undefined | Promise<ProcessIdentity | undefined>;
  /** Resolves to true if it has answered. */
  ping(): Promise<boolean>;
  /** How long the system may show it as stopped. */
  patienceMs: number;
}

/**
 * Kills a process that has stopped answering, so that it is replaced as after a crash. Returns the way to end the watch.
 * It counts pings, not seconds: when a laptop sleeps the watcher sleeps too, and no ping is missed.
 */
export function killIfFrozen(watched: Watched): () => void {
  let seen = { pid: 0, silentMs: 0, stoppedMs: 0 };
  async function look(): Promise<void> {
    const identity = await watched.find();
    if (!identity) return;
    if (identity.pid !== seen.pid) seen = { pid: identity.pid, silentMs: 0, stoppedMs: 0 };
    seen.stoppedMs = seen.silentMs > 0 && isFrozen(identity) ? seen.stoppedMs + PING_MS : 0;
    if (seen.stoppedMs >= watched.patienceMs || seen.silentMs >= HUNG_MS) signalIfAlive(identity, 'SIGKILL');
    seen.silentMs += PING_MS;
    if (await watched.ping()) seen.silentMs = 0;
  }
  // The next look makes up for one that fails.
  const timer = setInterval(() => void look().catch(() => {}), PING_MS);
  return () => clearInterval(timer);
}
