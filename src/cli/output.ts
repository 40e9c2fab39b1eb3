import { once } from 'node:events';
import type { Environment } from '../../activities/system/home.ts';
import { type Text, joined, render, renderJson } from './text.ts';

const CLEAR_LINE = '\r\x1b[K';
const UP = '\x1b[A';
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h'];

/** One of the process's two output streams. */
export class Output {
  /** Whether lines can be redrawn. */
  readonly isTerminal: boolean;
  readonly #colour: boolean;
  #midLine = false;
  #flashedLines = 0;

  constructor(
    readonly stream: NodeJS.WriteStream,
    env: Environment = process.env,
  ) {
    this.isTerminal = stream.isTTY === true && env.TERM !== 'dumb';
    this.#colour = this.isTerminal && !env.NO_COLOR;
  }

  /** Where lines wrap. */
  get edge(): number {
    return (this.isTerminal && this.stream.columns) || Infinity;
  }

  /** The width to lay out for. A pipe has no width, but its reader still wants short lines. */
  get columns(): number {
    return Number.isFinite(this.edge) ? this.edge : 160;
  }

  /** Prints each on a line of its own. */
  print(...lines: Text[]): void {
    this.endLine();
    this.write([joined(lines, '\n'), '\n']);
  }

  write(text: Text): void {
    const rendered = render(text, { colour: this.#colour, columns: this.edge });
    if (!rendered) return;
    this.stream.write(this.#eraseFlash() + rendered);
    this.#midLine = !rendered.endsWith('\n');
  }

  endLine(): void {
    if (this.#midLine) this.write('\n');
    if (this.#flashedLines > 0) this.stream.write(this.#eraseFlash());
  }

  /** On a terminal, shows a few lines until anything else is written. */
  flash(lines: Text): void {
    if (!this.isTerminal || this.#midLine) return;
    const rendered = render(lines, { colour: this.#colour });
    this.stream.write(`${this.#eraseFlash()}${NO_WRAP}${rendered}${WRAP}`);
    this.#flashedLines = rendered.split('\n').length;
  }

  json(value: unknown, { compact = false } = {}): void {
    this.stream.write(`${renderJson(value, compact ? undefined : 2)}\n`);
  }

  /** Lets a slow reader catch up, so that long output is not held in memory. */
  async drained(): Promise<void> {
    if (this.stream.writableNeedDrain) await once(this.stream, 'drain');
  }

  /** Returns the codes that erase it, which the caller must write. */
  #eraseFlash(): string {
    const codes = Array<string>(this.#flashedLines).fill(CLEAR_LINE).join(UP);
    this.#flashedLines = 0;
    return codes;
  }
}

export const out = new Output(process.stdout);
export const err = new Output(process.stderr);
