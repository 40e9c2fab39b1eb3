import { isUtf8 } from 'node:buffer';
import { ToolError } from '../tool.ts';

/** A file's text, decoded so that encoding it again gives exactly the same bytes. */
export interface TextFile {
  /** Without the BOM. Where the file is not valid UTF-8, each byte stands as one character. */
  text: string;
  /** False if it is neither UTF-8 nor marked as UTF-16. Belay does not guess what else it is. */
  isUnicode: boolean;
  /**
   * Converts an ordinary string to the representation that `text` uses, so that it can be searched for or
   * inserted. What is inserted must pass `checkInsertion` first.
   */
  spell(text: string): string;
  /** The bytes of a changed `text`, with the BOM that the file had. */
  encode(text: string): Buffer;
}

const BOMS = { fffe: 'utf-16le', feff: 'utf-16be' } as const;

/** UTF-8, unless a BOM says otherwise. */
export function encodingOf(bytes: Buffer): 'utf-8' | 'utf-16le' | 'utf-16be' {
  const start = bytes.toString('hex', 0, 2);
  return start === 'fffe' || start === 'feff' ? BOMS[start] : 'utf-8';
}

/** The text as `read` shows it. */
export function decode(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** Git's test: a NUL near the start. */
export function isBinary(bytes: Buffer): boolean {
  return decode(bytes.subarray(0, 8000)).includes('\0');
}

/** Undefined for a binary file. */
export function asTextFile(bytes: Buffer): TextFile | undefined {
  const encoding = encodingOf(bytes);
  if (isBinary(bytes) || (encoding !== 'utf-8' && bytes.length % 2 === 1)) return undefined;
  const form = encoding !== 'utf-8' ? 'utf16le' : isUtf8(bytes) ? 'utf8' : 'latin1';
  const order = (units: Buffer) => (encoding === 'utf-16be' ? Buffer.from(units).swap16() : units);
  const spell = (text: string) => (form === 'latin1' ? Buffer.from(text).toString(form) : text);
  const whole = order(bytes).toString(form);
  const bom = whole.startsWith(spell('\uFEFF')) ? spell('\uFEFF') : '';
  return {
    text: whole.slice(bom.length),
    isUnicode: form !== 'latin1',
    spell,
    encode: (text) => order(Buffer.from(bom + text, form)),
  };
}

/** Refuses text that would leave a file in two encodings, or silently in another. */
export function checkInsertion(file: TextFile, inserted: string, shown: string): void {
  if (file.isUnicode || !/\P{ASCII}/u.test(inserted)) return;
  throw new ToolError(
    `${shown} is not UTF-8 (it may be Latin-1 or Shift-JIS), and the new text is not ASCII, so it would be written in the wrong encoding; nothing was changed. Keep to ASCII, such as with escapes, or use bash with iconv.`,
  );
}

export function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** The line end that most lines of `text` have. */
export function usualLineEnd(text: string): '\n' | '\r\n' {
  let lead = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
    lead += text[at - 1] === '\r' ? 1 : -1;
  }
  return lead > 0 ? '\r\n' : '\n';
}
