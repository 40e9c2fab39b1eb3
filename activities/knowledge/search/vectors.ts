import { LRUCache } from 'lru-cache';
import { parseBaseUrl } from '../../model/endpoints.ts';
import { pages, type Cursor, type Store } from '../../store/store.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { Repo } from '../../workspace/repo.ts';
import type { Passage, View } from './corpus.ts';
import { embed, type Endpoint } from './embed.ts';
import { batches, pacer } from './pace.ts';
import { indexedText, type Source } from './pieces.ts';

export const VECTORS = 'vectors';
const BATCH = 32;
const MAX_BYTES = 512 * 1024 * 1024;
/** Vectors are bought for at most this many pieces, which fit in memory at any usual number of dimensions. */
const MAX_PIECES = 40_000;
/** A search spends this long on new pieces, and leaves the rest to later ones. */
const EMBEDDING_MS = 20_000;

interface Row {
  version: 1;
  id: string;
  /** 32-bit floats, in base64. */
  vector: string;
}

interface Caller {
  endpoint: Endpoint;
  secrets: string[];
  signal: AbortSignal;
}

/** The name under which the store keeps a repository's vectors by one model. It is the same on every host. */
export function vectorsName(
  { origin, gitDir }: Repo,
  { baseUrl, model }: { baseUrl: string; model: string },
): string {
  return JSON.stringify([origin ?? gitDir, parseBaseUrl(baseUrl, 'embeddings.baseUrl'), model]);
}

/** The vectors of one repository's pieces, by one model. They cost money, so the store keeps them. */
export class Vectors {
  private readonly known = new LRUCache<string, Float32Array>({
    maxSize: MAX_BYTES,
    sizeCalculation: (vector) => vector.byteLength,
  });
  private cursor: Cursor = 0;
  private busy: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly name: string,
  ) {}

  /** The ids of the pieces in view that have a vector, nearest first. Those in `first` get theirs before others. */
  async rank(query: string, view: View, first: string[], caller: Caller): Promise<string[]> {
    const { endpoint, secrets, signal } = caller;
    const deadline = performance.now() + EMBEDDING_MS;
    const ids = [...new Set([...first, ...view.passages.keys()])].slice(0, MAX_PIECES);
    const wanted = ids.flatMap((id) => view.passages.get(id) ?? []);
    // One at a time, or searches that run side by side would each buy the same vectors.
    const fill = (): Promise<void> => this.fill(wanted, deadline, caller);
    await (this.busy = this.busy.then(fill, fill));

    const [target] = await embed(endpoint, [maskSecrets(query, secrets)], signal);
    const pace = pacer(signal);
    const scored: { id: string; score: number }[] = [];
    for (const id of view.passages.keys()) {
      const vector = this.known.get(id);
      if (target && vector?.length === target.length) scored.push({ id, score: dot(vector, target) });
      await pace();
    }
    return scored.sort((a, b) => b.score - a.score).map(({ id }) => id);
  }

  private async fill(
    wanted: Passage[],
    deadline: number,
    { endpoint, secrets, signal }: Caller,
  ): Promise<void> {
    await this.catchUp();
    for (const batch of batches(
      wanted.filter(({ piece }) => !this.known.has(piece.id)),
      BATCH,
    )) {
      const texts = (await textsOf(batch)).map((text) => maskSecrets(text, secrets));
      const vectors = await embed(endpoint, texts, signal);
      const rows = vectors.map(({ buffer }, at): Row => ({
        version: 1,
        id: batch[at]?.piece.id ?? '',
        vector: Buffer.from(buffer).toString('base64'),
      }));
      await this.store.append(VECTORS, this.name, rows, { sync: false });
      // Not left to `catchUp`, whose cursor is past the end of a log that `belay gc` has deleted.
      this.learn(rows);
      if (performance.now() > deadline) break;
    }
  }

  private async catchUp(): Promise<void> {
    for await (const { items, cursor } of pages<Row>(this.store, VECTORS, this.name, this.cursor)) {
      this.learn(items);
      this.cursor = cursor;
    }
  }

  private learn(rows: Row[]): void {
    for (const { id, vector } of rows)
      this.known.set(id, new Float32Array(new Uint8Array(Buffer.from(vector, 'base64')).buffer));
  }
}

async function textsOf(passages: Passage[]): Promise<string[]> {
  const loaded = new Map<Source, string>();
  for (const { source } of passages) if (!loaded.has(source)) loaded.set(source, await source.load());
  return passages.map(({ source, piece }) => indexedText(source, loaded.get(source) ?? '', piece));
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] ?? 0) * (b[at] ?? 0);
  return sum;
}
