import { type Interface, clearScreenDown, createInterface, cursorTo, moveCursor } from 'node:readline';
import type { Request } from '../../workflows/protocol/status.ts';
import type { Output } from './output.ts';

/** Keys pressed before the request was on the screen are read and dropped for this long. */
const TYPEAHEAD_MS = 100;

export interface Answer {
  decision: 'allow' | 'deny';
  message?: string;
  remember?: boolean;
}

function promptFor({ kind, remember }: Request): string {
  if (kind === 'question') return 'Your answer: ';
  if (kind === 'budget') return 'Raise it? y, or n to stop: ';
  if (kind === 'stuck' || kind === 'fault') return 'Try again? y [advice], or n to stop: ';
  return `Allow? y, ${remember?.length ? 'a (always), ' : ''}n [what to do instead]: `;
}

/** Undefined for a line that is not plainly an answer. */
export function parseAnswer(request: Request, typed: string): Answer | undefined {
  const line = typed.trim();
  if (request.kind === 'question') {
    const option = /^\d+$/.test(line) ? request.options?.[Number(line) - 1] : undefined;
    return line ? { decision: 'allow', message: option ?? line } : undefined;
  }
  if (/^(a|always)$/i.test(line) && request.remember?.length) return { decision: 'allow', remember: true };
  const [, word, message] = /^(y|yes|n|no)(?:[\s,:.]+(.*))?$/i.exec(line) ?? [];
  if (!word) return undefined;
  return { decision: /^y/i.test(word) ? 'allow' : 'deny', message: message || undefined };
}

/** The line on a terminal where one request is answered. */
export class Prompt {
  readonly #lines: Interface;
  readonly #timer: NodeJS.Timeout;
  #isOpen = true;
  #isReady = false;

  constructor(
    readonly request: Request,
    private readonly output: Output,
    onAnswer: (answer: Answer) => void,
  ) {
    const lines = createInterface({ input: process.stdin, output: output.stream, prompt: '' });
    this.#lines = lines;
    this.#timer = setTimeout(() => {
      this.#isReady = true;
      lines.write(null, { ctrl: true, name: 'u' });
      lines.setPrompt(promptFor(request));
      lines.prompt();
    }, TYPEAHEAD_MS);
    // While a line is read the terminal sends no signal of its own.
    lines.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
    lines.on('close', () => this.close());
    lines.on('line', (line) => {
      const answer = this.#isReady && this.#isOpen ? parseAnswer(request, line) : undefined;
      if (!answer) return void (this.#isOpen && lines.prompt());
      this.close();
      onAnswer(answer);
    });
  }

  /** Lets `print` write above the prompt. */
  above(print: () => void): void {
    if (!this.#isOpen) return print();
    const { rows } = this.#lines.getCursorPos();
    this.#erase();
    print();
    this.output.endLine();
    // Readline redraws from as many rows up as it last drew.
    this.output.stream.write('\n'.repeat(rows));
    this.#lines.prompt(true);
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    clearTimeout(this.#timer);
    this.#erase();
    this.#lines.close();
  }

  #erase(): void {
    const { stream } = this.output;
    moveCursor(stream, 0, -this.#lines.getCursorPos().rows);
    cursorTo(stream, 0);
    clearScreenDown(stream);
  }
}
