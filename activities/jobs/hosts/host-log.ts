// Where each workspace of a root session is, and what its host has sent of its work. Moves and shipments share
// one log, so its order alone decides whether a shipment came in time: no lock is held, and no clock is trusted.
import { LRUCache } from 'lru-cache';
import { type Store, pages } from '../../store/store.ts';
import { inTurn } from '../../system/in-turn.ts';

const HOST_LOGS = 'logbooks';

/** Commits by the name of their ref. */
export type Refs = Record<string, string>;

/** A workspace goes to a host. `epoch` counts the moves in the log, so of two made at once only the first holds. */
export interface Move {
  kind: 'move';
  workspace: string;
  epoch: number;
  host: string;
}

/** The refs that a host has moved, and a git pack of the objects that are new, as pieces of content. */
export interface Shipment {
  kind: 'shipment';
  workspace: string;
  epoch: number;
  mirror: string;
  refs: Refs;
  pack: string[];
}

/** This tip has been pushed, or never will be. */
export interface Delivery {
  kind: 'delivery';
  tip: string;
}

export type Entry = Move | Shipment | Delivery;

export class HostLog {
  /** The last move of each workspace, by its name. */
  readonly holders = new Map<string, Move>();
  /** Those that count: each was made by the workspace's host of the time. */
  readonly shipments: Shipment[] = [];
  readonly refs = new Map<string, Refs>();
  delivered?: string;
  epoch = 0;
  private cursor = 0;

  constructor(
    private readonly store: Store,
    readonly root: string,
  ) {}

  /** 0 for a workspace that was never placed, as on a single machine. */
  epochOf(workspace: string): number {
    return this.holders.get(workspace)?.epoch ?? 0;
  }

  catchUp(): Promise<void> {
    return inTurn(`hostLog ${this.root}`, async () => {
      for await (const { items, cursor } of pages<Entry>(this.store, HOST_LOGS, this.root, this.cursor)) {
        for (const entry of items) this.take(entry);
        this.cursor = cursor;
      }
    });
  }

  /** Whether the entry counted shows in the host log afterwards. */
  async add(entry: Entry): Promise<void> {
    await this.store.append(HOST_LOGS, this.root, [{ version: 1, ...entry }]);
    await this.catchUp();
  }

  private take(entry: Entry): void {
    if (entry.kind === 'delivery') {
      this.delivered = entry.tip;
    } else if (entry.kind === 'move' && entry.epoch === this.epoch + 1) {
      this.epoch = entry.epoch;
      this.holders.set(entry.workspace, entry);
    } else if (entry.kind === 'shipment' && entry.epoch === this.epochOf(entry.workspace)) {
      this.shipments.push(entry);
      this.refs.set(entry.workspace, { ...this.refs.get(entry.workspace), ...entry.refs });
    }
  }
}

const caches = new WeakMap<Store, LRUCache<string, HostLog>>();

/** The host log of the root session with this uuid, up to date. */
export async function readHostLog(store: Store, root: string): Promise<HostLog> {
  const cache = caches.get(store) ?? new LRUCache<string, HostLog>({ max: 200 });
  const hostLog = cache.get(root) ?? new HostLog(store, root);
  caches.set(store, cache.set(root, hostLog));
  await hostLog.catchUp();
  return hostLog;
}
