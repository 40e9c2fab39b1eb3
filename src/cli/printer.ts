import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { visible } from '../../workflows/protocol/text.ts';
import type { RunningCommand } from '../client/commands.ts';
import type { Output } from './output.ts';
import { type Text, dim, render, wrap } from './text.ts';
import { commandsView } from './views/commands.ts';
import { eventView } from './views/event.ts';
import { ReportSchedule } from './watch-commands.ts';

const DEFAULT_ROWS = 24;

type Event<Type> = SessionEvent & { type: Type };

export interface PrinterOptions {
  /** Show replies as they arrive. */
  streaming?: boolean;
  /** Show thinking, and results in full. */
  whole?: boolean;
}

/** Prints a session's events in order, with replies streamed as they arrive. */
export class Printer {
  /** The part of a reply that has been shown. */
  #streamed?: { attempt: string; text: string };
  /** The call whose heading was the last thing printed. */
  #heading?: string;
  /** Calls that have streamed output. The results of the others, such as a file's text, are not printed. */
  readonly #commands = new Set<string>();
  readonly #reports = new ReportSchedule();
  #hadCommands = false;

  constructor(
    private readonly output: Output,
    private readonly options: PrinterOptions = {},
  ) {}

  print(event: SessionEvent): void {
    if (event.type === 'delta') return this.#delta(event);
    if (event.type === 'output') return void this.#commands.add(event.call);
    if (event.type === 'reply' && this.#finishStream(event)) return;
    if (event.type === 'tool-ended') return this.#result(event);
    if (event.type === 'tool-started' && event.call === this.#heading) return;
    this.show(eventView(event, this.options.whole));
    if (event.type === 'tool-started' || event.type === 'check-started') this.#heading = event.call;
  }

  /** Shows what the session `viewed` is running: on a terminal in place, and in a pipe now and then. */
  running(commands: RunningCommand[], viewed: string): void {
    const layout = { viewed, headed: this.#heading };
    if (!this.output.isTerminal) return this.show(commandsView(this.#reports.due(commands), layout));
    // What has scrolled off the screen cannot be erased.
    const room = (this.output.stream.rows || DEFAULT_ROWS) - 2;
    if (commands.length > 0 || this.#hadCommands)
      this.output.flash(commandsView(commands, { ...layout, room }));
    this.#hadCommands = commands.length > 0;
  }

  show(text: Text): void {
    if (render(text) === '') return;
    this.output.print(text);
    this.#heading = undefined;
    // This has interrupted any reply that was streaming. Forget it, so that it is printed whole when it ends.
    this.#streamed = undefined;
  }

  #delta({ attempt, kind, text }: Event<'delta'>): void {
    if (!this.options.streaming) return;
    if (this.#streamed && this.#streamed.attempt !== attempt) this.show(dim('· That reply broke off'));
    if (kind === 'thinking') return this.output.flash(dim('  thinking…'));
    const before = this.#streamed?.text ?? '';
    this.#streamed = { attempt, text: before + text };
    this.#extend(wholeWords(before), wholeWords(before + text));
  }

  /** Returns whether the reply has now been shown whole. */
  #finishStream({ attempt, text }: Event<'reply'>): boolean {
    const streamed = this.#streamed;
    this.#streamed = undefined;
    if (streamed?.attempt !== attempt || !text.trimStart().startsWith(streamed.text.trim())) return false;
    this.#extend(wholeWords(streamed.text), text);
    this.output.endLine();
    return true;
  }

  #extend(before: string, now: string): void {
    // Finished lines do not change, so only the last one is laid out again.
    const from = before.trim().lastIndexOf('\n') + 1;
    const shown = this.#layOut(before.trim().slice(from)).length;
    const more = this.#layOut(now.trim().slice(from)).slice(shown);
    if (!more) return;
    if (shown === 0) this.output.endLine();
    this.output.write([shown === 0 && '  ', more]);
    this.#heading = undefined;
  }

  #layOut(text: string): string {
    // With its space, a word wraps as it will once another follows it.
    const lines = visible(text).split('\n');
    const rows = lines.flatMap((line) => wrap(`${line.trimEnd()} `, this.output.edge - 2));
    return rows.map((row) => row.trimEnd()).join('\n  ');
  }

  #result(event: Event<'tool-ended'>): void {
    const isCommand = this.#commands.delete(event.call);
    if (!(isCommand || event.isError || event.diff || this.options.whole)) return;
    // Calls that ran side by side end in any order.
    if (event.call !== this.#heading) this.show(eventView({ ...event, type: 'tool-started' }));
    this.show(eventView(event, this.options.whole));
  }
}

/** Drops a trailing partial word, since where it wraps is not known until it is complete. */
function wholeWords(text: string): string {
  return text.slice(0, Math.max(text.lastIndexOf(' '), text.lastIndexOf('\n'), 0));
}
