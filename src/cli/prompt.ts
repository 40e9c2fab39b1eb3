import { type Interface, clearScreenDown, createInterface, cursorTo, moveCursor } from 'node:readline';
import { ALLOW_ALL_EDITS, ALWAYS_ALLOW, wordingOf } from '../../workflows/protocol/choices.ts';
import type { Request } from '../../workflows/protocol/status.ts';
import { visible } from '../../workflows/protocol/text.ts';
import type { Answer } from '../conversation/choices.ts';
import type { Output } from './output.ts';

/** Keys pressed before the request was on the screen are read and dropped for this long. */
const TYPEAHEAD_MS = 100;

/** Such as "Try again? y [advice], n (stop the session): ". */
export function promptFor(request: Request): string {
  const { allow, deny, message } = wordingOf(request);
  if (request.kind === 'question') return `${allow}: `;
  const messageFor = (decision: Answer['decision']): string =>
    message?.decision === decision ? ` [${message.holds}]` : '';
  const keys = [
    `y${messageFor('allow')}`,
    request.remember?.length && `a (${ALWAYS_ALLOW.toLowerCase()})`,
    request.offersAllEdits && `e (${ALLOW_ALL_EDITS.toLowerCase()})`,
    `n (${visible(deny.toLowerCase())})${messageFor('deny')}`,
  ];
  return `${allow}? ${keys.filter(Boolean).join(', ')}: `;
}

/** Undefined for a line that is not plainly an answer. */
export function parseAnswer(request: Request, typed: string): Answer | undefined {
  const line = typed.trim();
  if (request.kind === 'question') {
    const option = /^\d+$/.test(line) ? request.options?.[Number(line) - 1] : undefined;
    return line ? { decision: 'allow', message: option ?? line } : undefined;
  }
  if (/^(a|always)$/i.test(line) && request.remember?.length) return { decision: 'allow', remember: true };
  if (/^e$/i.test(line) && request.offersAllEdits) return { decision: 'allow', allEdits: true };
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
    // Readline swallows Ctrl-C in raw mode, so pass it on to the process.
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
