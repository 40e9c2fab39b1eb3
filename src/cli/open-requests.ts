import { messageOf } from '../../activities/system/errors.ts';
import { ALWAYS_ALLOW } from '../../workflows/protocol/choices.ts';
import type { Request } from '../../workflows/protocol/status.ts';
import type { Session } from '../client/session.ts';
import type { Answer } from '../conversation/choices.ts';
import type { Output } from './output.ts';
import type { Printer } from './printer.ts';
import { Prompt } from './prompt.ts';
import { dim, yellow } from './text.ts';
import { answersView, requestHeading, requestView, rules } from './views/request.ts';

/** The open requests of a session that is being followed. On a terminal they are asked one at a time. */
export class OpenRequests {
  readonly isInteractive: boolean;
  readonly #seen = new Set<string>();
  #queue: Request[] = [];
  #prompt?: Prompt;

  constructor(
    private readonly session: Session,
    private readonly output: Output,
    private readonly printer: Printer,
  ) {
    this.isInteractive = output.isTerminal && process.stdin.isTTY === true;
  }

  get isAsking(): boolean {
    return this.#prompt !== undefined;
  }

  open(request: Request): void {
    const { id } = this.session;
    if (this.#seen.has(request.id)) return;
    this.#seen.add(request.id);
    if (!this.isInteractive) {
      return this.printer.show([requestView(id, request), '\n', answersView(id, request)]);
    }
    this.#queue.push(request);
    if (this.#prompt) this.above(() => this.printer.show([requestHeading(request), dim(' is next')]));
    this.askNext();
  }

  /** The request needs no answer any more. */
  close(id: string): void {
    this.#queue = this.#queue.filter((request) => request.id !== id);
    if (this.#prompt?.request.id === id) this.dismiss();
  }

  askNext(): void {
    const request = this.#prompt ? undefined : this.#queue.shift();
    if (!request) return;
    this.printer.show(requestView(this.session.id, request));
    if (request.remember?.length) this.printer.show(dim(`  ${ALWAYS_ALLOW}: ${rules(request)}`));
    this.#prompt = new Prompt(request, this.output, (answer) => void this.#submit(request, answer));
  }

  above(print: () => void): void {
    if (this.#prompt) this.#prompt.above(print);
    else print();
  }

  dismiss(): void {
    this.#prompt?.close();
    this.#prompt = undefined;
  }

  async #submit(request: Request, { decision, ...rest }: Answer): Promise<void> {
    this.dismiss();
    const options = { ...rest, request: request.id };
    try {
      await (decision === 'allow' ? this.session.approve(options) : this.session.deny(options));
    } catch (error) {
      const retry = answersView(this.session.id, request);
      this.above(() => this.printer.show([yellow('! '), messageOf(error), '\n', retry]));
    }
  }
}
