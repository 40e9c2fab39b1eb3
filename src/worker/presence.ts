import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxCheck } from '../../activities/runner/sandbox/check.ts';
import { announce, beatMs, thisHost, type Host } from '../../activities/store/hosts.ts';
import type { Store } from '../../activities/store/store.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { duration, durationMs } from '../../workflows/protocol/options.ts';
import { VERSION } from '../../workflows/protocol/version.ts';

/** Long enough for a restart or a deployment, after which running commands are picked up rather than lost. */
const HOST_TIMEOUT = '2m';
const SHORTEST_TIMEOUT_MS = 1000;

export function hostFrom(env: Environment, home: Home, taskQueue: string): Promise<Host> {
  const timeoutMs = durationSetting(env, 'BELAY_HOST_TIMEOUT', HOST_TIMEOUT);
  return thisHost(home, taskQueue, Math.max(SHORTEST_TIMEOUT_MS, timeoutMs));
}

export function durationSetting(env: Environment, name: string, fallback: string): number {
  const { data, error } = duration.safeParse(env[name] || fallback);
  if (error) throw new UsageError(`${name}: ${error.issues[0]?.message}.`);
  return durationMs(data);
}

/** Keeps the host on the roster. Returns the way to say that it takes no new workspaces. */
export function stayOnRoster(
  store: Store,
  host: Host,
  sandbox: SandboxCheck,
  load: () => number,
): () => Promise<void> {
  const leaving = new AbortController();
  const { signal } = leaving;
  // The next beat makes up for one that fails.
  const beat = (): Promise<void> =>
    announce(store, {
      ...host,
      version: VERSION,
      seenAt: Date.now(),
      sandbox,
      load: load(),
      draining: signal.aborted,
    }).catch(() => {});
  const left = (async () => {
    while (!signal.aborted) {
      await beat();
      await sleep(beatMs(host), null, { signal }).catch(() => null);
    }
    await beat();
  })();
  return () => (leaving.abort(), left);
}
