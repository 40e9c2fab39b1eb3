import { clip } from '../../../workflows/protocol/text.ts';
import { sha256 } from '../../system/hash.ts';
import { termsOf } from './words.ts';

/** Small enough for any embedding model, and large enough that most files are one or two pieces. */
const PIECE_CHARACTERS = 4000;
const EXCERPT_LINES = 8;
const LINE_LENGTH = 240;

/** Something to search in: a file, a fact, or a stretch of the session's past. */
export interface Source {
  name: string;
  kind: 'file' | 'memory' | 'past';
  /** Changes whenever the text may have. */
  stamp: string;
  /** Empty for what is not text. */
  load(): Promise<string>;
}

/** A run of a source's lines. Its text is not kept, but loaded again when it is needed. */
export interface Piece {
  /** The same for the same name and text, so that workspaces share what has been indexed. */
  id: string;
  start: number;
  end: number;
}

export function split(source: Source, text: string): Piece[] {
  const pieces: Piece[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    const window = text.slice(start, start + PIECE_CHARACTERS);
    end = start + ((window.length === PIECE_CHARACTERS && window.lastIndexOf('\n') + 1) || window.length);
    pieces.push({ id: sha256(indexedText(source, text, { start, end })).slice(0, 16), start, end });
  }
  return pieces;
}

/** A file's path says much about what is in it. */
export function indexedText({ kind, name }: Source, text: string, { start, end }: Omit<Piece, 'id'>): string {
  return `${kind === 'file' ? name : ''}\n${text.slice(start, end)}`;
}

/** The few lines of a piece that have most of the query's terms, and the number of the first in its source. */
export function excerpt(
  text: string,
  { start, end }: Piece,
  query: string,
): { line: number; lines: string[] } {
  const wanted = new Set(termsOf(query));
  const matchesIn = (part: string): string[] => termsOf(part).filter((term) => wanted.has(term));
  const lines = text.slice(start, end).trimEnd().split(/\r?\n/);
  const matches = lines.map(matchesIn);
  const scores = matches.map(
    (own, at) => own.length && new Set(matches.slice(at, at + EXCERPT_LINES - 1).flat()).size,
  );
  const first = Math.max(0, scores.indexOf(Math.max(...scores)) - 1);

  const shorten = (line: string): string => {
    if (line.length <= LINE_LENGTH) return line;
    const hit = [...line.matchAll(/\S+/g)].find(([word]) => matchesIn(word).length > 0)?.index ?? 0;
    const from = Math.max(0, hit - LINE_LENGTH / 2);
    return `${from > 0 ? '…' : ''}${clip(line.slice(from), 2 * LINE_LENGTH)}`;
  };
  return {
    line: text.slice(0, start).split('\n').length + first,
    lines: lines.slice(first, first + EXCERPT_LINES).map(shorten),
  };
}
