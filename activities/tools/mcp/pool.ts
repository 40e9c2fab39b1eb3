import type { Work } from '../../session/work.ts';
import type { Store } from '../../store/store.ts';
import type { Connection } from './connection.ts';

/**
 * Idle servers are closed after this long, since their session may be parked, terminated or on another worker.
 * The next call starts them again.
 */
const IDLE_MS = 60 * 60_000;

interface Slot {
  connection?: Promise<Connection>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** Connections by worker (identified by its store), then by session, then by server. */
const pools = new WeakMap<Store, Map<string, Map<string, Slot>>>();

/** Runs `use` with the session's connection to a server, which `open` makes if there is no live one. */
export async function withConnection<T>(
  work: Work,
  server: string,
  open: () => Promise<Connection>,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const slot = slotOf(work, server);
  clearTimeout(slot.idle);
  // A server that is busy with another call may be slow to answer a ping, and is not to be restarted for that.
  slot.connection = reuseOrReconnect(slot.connection, slot.users++ === 0, open);
  try {
    return await use(await slot.connection);
  } finally {
    if (--slot.users === 0) slot.idle = setTimeout(() => void close(slot), IDLE_MS).unref();
  }
}

/** Closes the session's own servers. A subagent shares its parent's, so it closes none. */
export async function closeServers({ store, session }: Work): Promise<void> {
  const slots = pools.get(store)?.get(session.uuid);
  pools.get(store)?.delete(session.uuid);
  await Promise.all([...(slots?.values() ?? [])].map(close));
}

export async function closeAllServers(store: Store): Promise<void> {
  const sessions = [...(pools.get(store)?.values() ?? [])];
  pools.delete(store);
  await Promise.all(sessions.flatMap((slots) => [...slots.values()].map(close)));
}

function slotOf({ store, session, spec }: Work, server: string): Slot {
  const owner = session.ancestors[session.ancestors.length - spec.depth] ?? session.uuid;
  const pool = pools.get(store) ?? new Map<string, Map<string, Slot>>();
  const slots = pool.get(owner) ?? new Map<string, Slot>();
  const slot = slots.get(server) ?? { users: 0 };
  pools.set(store, pool.set(owner, slots.set(server, slot)));
  return slot;
}

async function reuseOrReconnect(
  earlier: Promise<Connection> | undefined,
  mayPing: boolean,
  open: () => Promise<Connection>,
): Promise<Connection> {
  const connection = await earlier?.catch(() => undefined);
  if (connection?.isOpen() && (!mayPing || (await connection.answers()))) return connection;
  await connection?.close();
  return open();
}

async function close(slot: Slot): Promise<void> {
  const { connection, idle } = slot;
  clearTimeout(idle);
  slot.connection = undefined;
  await (await connection?.catch(() => undefined))?.close();
}
