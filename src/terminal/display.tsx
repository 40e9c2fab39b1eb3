import { type Instance, render } from 'ink';
import type { Frame } from './frame.ts';
import { type Screen, rowsOf } from './rows.ts';
import { View } from './view.tsx';
import type { Entry } from './views/entry.ts';

/** How much of the transcript is shown on attaching, and kept for redrawing. */
const ENTRIES_KEPT = 50;
const CLEAR_SCREEN = '\x1b[H\x1b[J';

/** The terminal's screen: a transcript that only grows, and a frame below it that is redrawn. */
export class Display {
  #ink?: Instance;
  #printed: string[] = [];
  #shown: Entry[] = [];
  #waiting: Entry[] = [];

  get screen(): Screen {
    const { columns, rows } = process.stdout;
    return { columns: columns || 80, rows: rows || 24, colour: !process.env.NO_COLOR };
  }

  /** The entry appears with the next frame. */
  add(entry: Entry): void {
    this.#waiting.push(entry);
  }

  /** Drops all but the last entries that wait to be shown, and puts `gap` in their place. */
  skipAhead(gap: Entry): void {
    const dropped = this.#waiting.length - ENTRIES_KEPT;
    if (dropped > 1) this.#waiting.splice(0, dropped, gap);
  }

  draw(frame?: Frame): void {
    const entries = this.#waiting.splice(0);
    this.#shown = [...this.#shown, ...entries].slice(-ENTRIES_KEPT);
    this.#paint(this.#rowsOf(entries), frame);
  }

  /** After a resize the terminal has rewrapped the old frame, so no one knows which rows to erase. */
  redraw(frame: Frame): void {
    this.#unmount();
    process.stdout.write(CLEAR_SCREEN);
    this.#paint(this.#rowsOf(this.#shown).slice(-this.screen.rows), frame);
  }

  ring(): void {
    process.stdout.write('\x07');
  }

  /** Leaves the transcript on the screen, and nothing else. */
  close(): void {
    this.draw();
    this.#unmount();
  }

  #rowsOf(entries: Entry[]): string[] {
    const { screen } = this;
    return entries.flatMap((entry) => rowsOf(entry(screen.columns), screen));
  }

  #paint(rows: string[], frame?: Frame): void {
    if (rows.length > 0) this.#printed = [...this.#printed, rows.map((row) => row || ' ').join('\n')];
    const view = <View printed={this.#printed} frame={frame} colour={this.screen.colour} />;
    if (this.#ink) this.#ink.rerender(view);
    else this.#ink = render(view, { exitOnCtrlC: false, maxFps: 60 });
  }

  #unmount(): void {
    this.#ink?.unmount();
    this.#ink = undefined;
    this.#printed = [];
  }
}
