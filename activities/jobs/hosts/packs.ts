// Git's objects travel between hosts as thin packs in the store.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Store } from '../../store/store.ts';
import { ifExists } from '../../system/errors.ts';
import { inTurn } from '../../system/in-turn.ts';
import { database, exitStatus, gitFailure, startGit } from '../../workspace/git.ts';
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
  await stream(
    mirror,
    ['pack-objects', '--quiet', '--revs', '--thin', '--stdout'],
    revisions,
    async (chunk) => {
      held.push(chunk);
      if ((size += chunk.length) >= PIECE_BYTES) await flush();
    },
  );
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
      if (pack.length > 0) await stream(mirror, ['unpack-objects', '-q'], bytesOf(store, pack));
    }
    // A tally that a crash has lost only means unpacking again.
    if (due.length > 0) await writeFile(tally, String(received + due.length));
  });
}

async function* bytesOf(store: Store, pack: string[]): AsyncGenerator<Buffer> {
  for (const piece of pack) yield Buffer.from(await store.getContent(piece), 'base64');
}

/** Runs git without holding all of its input or output in memory. */
async function stream(
  mirror: Mirror,
  args: string[],
  input: Iterable<string> | AsyncIterable<Buffer>,
  take?: (chunk: Buffer) => Promise<void>,
): Promise<void> {
  const context = database(mirror);
  const child = startGit(context, args);
  const read = async (): Promise<void> => {
    for await (const chunk of child.stdout) await take?.(chunk as Buffer);
  };
  const [status, stderr] = await Promise.all([
    exitStatus(child, context.cwd),
    text(child.stderr),
    pipeline(input, child.stdin),
    read(),
  ]).finally(() => child.kill());
  if (status !== 0) throw gitFailure(context, args, stderr);
}
