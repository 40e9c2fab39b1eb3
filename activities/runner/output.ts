import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../system/errors.ts';
import type { Output } from './jobs.ts';

// A command's output is a folder of segments, each named for the offset of its first character. Only the
// first segment and the last two are kept. All of it is synchronous: that slows a flood to the disk's pace,
// and lets no reader see a segment half rotated.

const SEGMENT_LENGTH = 256 * 1024;

export class OutputWriter {
  /** Why some output could not be kept, if that happened. */
  problem: string | undefined;
  length = 0;
  private segment = 0;
  private previous = 0;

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
    if (this.previous > 0) rmSync(join(this.folder, String(this.previous)));
    this.previous = this.segment;
    this.segment = this.length;
  }
}

/** What is kept of the output from the offset `from` on. */
export function readOutput(folder: string, from: number): Output {
  const starts = (existsSync(folder) ? readdirSync(folder) : []).map(Number).sort((a, b) => a - b);
  const read = { output: '', dropped: 0, next: from };
  for (const start of starts) {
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
