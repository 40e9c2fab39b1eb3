// Git's objects travel between hosts as thin packs in the store.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Store } from '../../store/store.ts';
import { ifExists } from '../../system/errors.ts';
import { inTurn } from '../../system/in-turn.ts';
import { database, git, streamGit } from '../../workspace/git.ts';
import type { Mirror } from '../../workspace/mirror.ts';
import type { HostLog } from './host-log.ts';

const PIECE_BYTES = 3 * 2 ** 20;
/** The head of a pack, and the longest checksum. */
const EMPTY_PACK_BYTES = 12 + 32;

/** Stores what `commits` need beyond `known`. Returns the hashes of the pack's pieces. */
export async function storePack(
  store: Store,
  mirror: Mirror,
  commits: string[],
  known: string[],
): Promise<string[]> {
  const revisions = [...commits, ...known.map((commit) => `^${commit}`)].map((line) => `${line}\n`);
  const pieces: string[] = [];
  let held: Buffer[] = [];
  let size = 0;
  const flush = async (): Promise<void> => {
    pieces.push(await store.putContent(Buffer.concat(held).toString('base64')));
    [held, size] = [[], 0];
  };
  const args = ['pack-objects', '--quiet', '--revs', '--thin', '--stdout'];
  for await (const chunk of streamGit(database(mirror), args, revisions.join(''))) {
    held.push(chunk);
    if ((size += chunk.length) >= PIECE_BYTES) await flush();
  }
  if (pieces.length > 0 || size > EMPTY_PACK_BYTES) await flush();
  return pieces;
}

/** Gives the mirror the objects of every shipment that it has not had. It moves no ref. */
export function receivePacks(store: Store, mirror: Mirror, { root, shipments }: HostLog): Promise<void> {
  const tally = join(mirror.gitDir, 'belay', root);
  return inTurn(tally, async () => {
    const received = Number((await ifExists(readFile(tally, 'utf8'))) ?? 0);
    const due = shipments.slice(received);
    for (const { pack } of due.filter((shipment) => shipment.mirror !== mirror.id)) {
      if (pack.length > 0) await git(database(mirror), ['unpack-objects', '-q'], bytesOf(store, pack));
    }
    // A tally that a crash has lost only means unpacking again.
    if (due.length > 0) await writeFile(tally, String(received + due.length));
  });
}

async function* bytesOf(store: Store, pack: string[]): AsyncGenerator<Buffer> {
  for (const piece of pack) yield Buffer.from(await store.getContent(piece), 'base64');
}
