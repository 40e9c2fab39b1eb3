import { LRUCache } from 'lru-cache';
import { batches, pacer } from './pace.ts';
import { type Piece, type Source, indexedText, split } from './pieces.ts';
import { newIndex, termsOf } from './words.ts';

/** The most text that one search covers. */
export const MAX_CHARACTERS = 150_000_000;
const OPEN_FILES = 32;

export interface Passage {
  source: Source;
  piece: Piece;
}

/** What one session can see of a corpus now, by the id of each piece. */
export interface View {
  passages: Map<string, Passage>;
  /** How many sources did not fit. */
  omitted: number;
}

/**
 * The word index of one repository. Its sessions share it, since their files are mostly the same; each finds
 * only what is in its own view, so neither a denied file nor an old version of one ever shows.
 */
export class Corpus {
  private readonly index = newIndex();
  private readonly outlines = new LRUCache<string, Piece[]>({ max: 250_000 });
  private characters = 0;

  /** Old versions are never taken out, so a corpus that has collected too many is replaced. */
  get isOvergrown(): boolean {
    return this.characters > 1.25 * MAX_CHARACTERS;
  }

  /** Indexes those of the sources that are new. */
  async view(sources: Source[], signal: AbortSignal): Promise<View> {
    const pace = pacer(signal);
    const passages = new Map<string, Passage>();
    let [size, omitted] = [0, sources.length];
    for (const batch of batches(sources, OPEN_FILES)) {
      if (size >= MAX_CHARACTERS) break;
      const outlines = batch.map((source) => this.outlines.get(source.stamp));
      const texts = await Promise.all(batch.map(async (source, at) => (outlines[at] ? '' : source.load())));
      for (const [at, source] of batch.entries()) {
        const pieces = outlines[at] ?? (await this.add(source, texts[at] ?? '', pace));
        for (const piece of pieces) passages.set(piece.id, { source, piece });
        size += pieces.at(-1)?.end ?? 0;
      }
      omitted -= batch.length;
      await pace();
    }
    return { passages, omitted };
  }

  /** The ids of the pieces in view that have words of the query, best first. */
  async rank(query: string, { passages }: View, signal: AbortSignal): Promise<string[]> {
    const pace = pacer(signal);
    const options = {
      tokenize: (term: string) => [term],
      boostDocument: (id: string) => Number(passages.has(id)),
    };
    const totals = new Map<string, { score: number; terms: number }>();
    // A term at a time, because a whole query of common words would hold up the worker for too long.
    for (const term of new Set(termsOf(query))) {
      for (const { id, score } of this.index.search(term, options)) {
        const total = totals.get(id as string) ?? { score: 0, terms: 0 };
        totals.set(id as string, { score: total.score + score, terms: total.terms + 1 });
      }
      await pace();
    }
    return [...totals].sort(([, a], [, b]) => b.score * b.terms - a.score * a.terms).map(([id]) => id);
  }

  private async add(source: Source, text: string, pace: () => Promise<void>): Promise<Piece[]> {
    const pieces = split(source, text);
    for (const piece of pieces) {
      await pace();
      if (this.index.has(piece.id)) continue;
      this.index.add({ id: piece.id, text: indexedText(source, text, piece) });
      this.characters += piece.end - piece.start;
    }
    this.outlines.set(source.stamp, pieces);
    return pieces;
  }
}
