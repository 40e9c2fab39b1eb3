import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../system/errors.ts';
import type { Output } from './jobs.ts';

// A command's output is a folder of segments, each named for the offset of its first character. Only those
// at each end are kept. All of it is synchronous: that slows a flood to the disk's pace, and lets no reader see a
// segment half rotated.

/** At least this many characters are kept from the start of an output, and as many from its end. */
export const KEPT_AT_EACH_END = 8_000_000;
const SEGMENT_LENGTH = 256 * 1024;

export class OutputWriter {
  /** Why some output could not be kept, if that happened. */
  problem: string | undefined;
  length = 0;
  private segment = 0;
  /** Where the segments after the head start, oldest first. */
  private readonly tail: number[] = [];

  constructor(private readonly folder: string) {}

  append(text: string): void {
    if (!text || this.problem) return;
    try {
      if (this.length === 0) mkdirSync(this.folder, { recursive: true });
      if (this.length - this.segment >= SEGMENT_LENGTH) this.rotate();
      appendFileSync(join(this.folder, String(this.segment)), text);
      this.length += text.length;
    } catch (error) {
      this.problem = describeError(error).message;
    }
  }

  private rotate(): void {
    this.segment = this.length;
    if (this.segment >= KEPT_AT_EACH_END) this.tail.push(this.segment);
    while (this.length - (this.tail[1] ?? Infinity) >= KEPT_AT_EACH_END)
      rmSync(join(this.folder, String(this.tail.shift())));
  }
}

/** What is kept of the output from the offset `from` on. */
export function readOutput(folder: string, from: number): Output {
  const starts = (existsSync(folder) ? readdirSync(folder) : []).map(Number).sort((a, b) => a - b);
  const read = { output: '', dropped: 0, next: from };
  // A stream asks many times a second, and must not read again what it has sent.
  const first = Math.max(
    0,
    starts.findLastIndex((start) => start <= from),
  );
  for (const start of starts.slice(first)) {
    if (start > read.next) {
      read.output += `\n[… ${start - read.next} characters dropped …]\n`;
      read.dropped += start - read.next;
      read.next = start;
    }
    const text = readFileSync(join(folder, String(start)), 'utf8').slice(read.next - start);
    read.output += text;
    read.next += text.length;
  }
  return read;
}
