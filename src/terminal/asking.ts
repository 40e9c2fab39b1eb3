import type { Request } from '../../workflows/protocol/status.ts';
import type { Display } from './display.tsx';
import { askedView } from './views/live.ts';

/** A key pressed sooner than this after a request appeared was not meant for it. */
const READING_MS = 300;
/** After this long without a key, a request rings the bell. */
const AWAY_MS = 30_000;

/** Which request is put to the person, and whether they can have seen it. */
export class Asking {
  #shown?: { id: string; at: number; isPrinted?: boolean };
  /** Requests that were answered here, and that the log has not closed yet. */
  readonly #answered = new Set<string>();
  #pressedAt = Date.now();

  constructor(private readonly display: Display) {}

  pick(open: Request[]): Request | undefined {
    return open.find(({ id }) => !this.#answered.has(id));
  }

  /** Notes that a key was pressed, and gives `request` if the key can be meant for it. */
  noteKey(request?: Request): Request | undefined {
    this.#pressedAt = Date.now();
    const shown = this.#shown;
    return shown && shown.id === request?.id && this.#pressedAt - shown.at >= READING_MS
      ? request
      : undefined;
  }

  /** A request that `overflows` the frame goes to the transcript, once. */
  noteShown(request: Request, overflows: boolean): void {
    if (this.#shown?.id !== request.id) {
      this.#shown = { id: request.id, at: Date.now() };
      if (Date.now() - this.#pressedAt > AWAY_MS) this.display.ring();
    }
    if (!overflows || this.#shown.isPrinted) return;
    this.#shown.isPrinted = true;
    this.display.add(() => ['\n', askedView(request)]);
  }

  /** The request leaves the screen at once, and comes back if `send` fails. */
  async answer({ id }: Request, send: () => Promise<void>): Promise<void> {
    this.#answered.add(id);
    await send().catch((error: unknown) => {
      this.#answered.delete(id);
      throw error;
    });
  }
}
