// Whoever can reach Temporal can send a signal, but only a session's owner can write to its store. So Belay's client
// leaves word there of the commands that it sends, and only those get the rights of a command given at the start.

import { COMMAND_SETTINGS, type Configuration } from '../../workflows/protocol/configuration.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';
import { sha256 } from '../system/hash.ts';
import type { Store } from './store.ts';

export async function vouchFor(store: Store, ref: SessionRef, wanted: Configuration): Promise<void> {
  await store.put(tableOf(ref), keyOf(wanted), true);
}

export async function isVouchedFor(store: Store, ref: SessionRef, wanted: Configuration): Promise<boolean> {
  return (await store.get<boolean>(tableOf(ref), keyOf(wanted))) === true;
}

function tableOf({ uuid }: SessionRef): string {
  return `vouched/${uuid}`;
}

function keyOf(wanted: Configuration): string {
  return sha256(JSON.stringify(COMMAND_SETTINGS.map((name) => wanted[name])));
}
