import { StringDecoder } from 'node:string_decoder';

const KEPT = 16_000;
const QUOTED = 1000;

/** The last that a process wrote, which usually says why it died. */
export class OutputTail {
  private readonly decoder = new StringDecoder();
  private text = '';

  readonly add = (data: Buffer): void => {
    this.text = (this.text + this.decoder.write(data)).slice(-KEPT);
  };

  /** A sentence to append to an error, or nothing. It is masked before it is cut, so no half of a secret is left. */
  quote(mask: (text: string) => string): string {
    const last = mask(this.text).trim().slice(-QUOTED).toWellFormed();
    return last && ` Its last output:\n${last}`;
  }
}
