/**
 * The version of all that one build leaves for the next: workflow code and state, the spec, the store and the
 * runner's protocol. It rises by one after each release. See docs/architecture.md.
 */
export const VERSION = 2;

/** By the version that each starts from. A version that did not change the value needs none. */
export type Migrations = Partial<Record<number, (old: never) => unknown>>;

/** Takes a value of an earlier version through each later one. `what` names it in the error for a newer one. */
export function migrate<Current>(
  what: string,
  value: unknown,
  version: number,
  migrations: Migrations,
): Current {
  if (version > VERSION) throw new Error(writtenByNewer(what));
  for (let from = version; from < VERSION; from++) value = migrations[from]?.(value as never) ?? value;
  return value as Current;
}

export function writtenByNewer(what: string): string {
  return `${what} was written by a newer Belay. Upgrade Belay to use it.`;
}

/** On a cluster each version has a task queue of its own, so that no worker gets work that is newer than it is. */
export function versionedQueue(taskQueue: string, version = VERSION): string {
  return version === 1 ? taskQueue : `${taskQueue}.v${version}`;
}

/**
 * A worker sends this to a run of an earlier version, which then continues as new under `version`. It is shaped as
 * news from a child that does not exist, because the workers of every release pass over that in silence.
 */
export const HAND_OVER_SIGNAL = 'news';

export interface HandOver {
  requests: [];
  handOver: { version: number; taskQueue: string };
}

export function handOverIn(payload: unknown): HandOver['handOver'] | undefined {
  return (Object(payload) as Partial<HandOver>).handOver;
}
