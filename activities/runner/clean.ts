/* eslint-disable no-control-regex -- control characters are this file's subject */
import { StringDecoder } from 'node:string_decoder';
import { isWorthMasking, MASK } from '../system/secrets.ts';

/** ECMA-48: control sequences, strings such as titles and links, and two-character escapes. */
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
const LONGEST_ESCAPE = 4096;
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** Turns a command's bytes into plain text without secrets. Where the chunks were cut makes no difference. */
export class Cleaner {
  private readonly decoder = new StringDecoder('utf8');
  private readonly secrets: string[];
  private readonly anySecret: RegExp;
  private heldEscape = '';
  private heldSecret = '';

  constructor(secrets: string[]) {
    this.secrets = secrets.filter(isWorthMasking).sort((a, b) => b.length - a.length);
    const patterns = this.secrets.map((secret) => secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.anySecret = new RegExp(patterns.join('|') || '$.^', 'g');
  }

  push(bytes: Buffer): string {
    const text = this.heldEscape + this.decoder.write(bytes);
    this.heldEscape = UNFINISHED_ESCAPE.exec(text.slice(-LONGEST_ESCAPE))?.[0] ?? '';
    const finished = text.slice(0, text.length - this.heldEscape.length);
    return this.mask(this.heldSecret + finished.replace(ESCAPE, '').replace(CONTROL, ''));
  }

  /** What was held back in case more would follow. */
  end(): string {
    return this.heldSecret.replace(this.anySecret, MASK) + this.decoder.end();
  }

  private mask(text: string): string {
    let masked = '';
    let done = 0;
    let hold = this.unfinishedSecretAt(text, 0);
    for (const match of text.matchAll(this.anySecret)) {
      if (match.index >= hold) break;
      masked += text.slice(done, match.index) + MASK;
      done = match.index + match[0].length;
      if (done > hold) hold = this.unfinishedSecretAt(text, done);
    }
    this.heldSecret = text.slice(hold);
    return masked + text.slice(done, hold);
  }

  /** Where, from `start` on, the rest of `text` could be the beginning of a secret. */
  private unfinishedSecretAt(text: string, start: number): number {
    const longest = this.secrets[0]?.length ?? 0;
    for (let at = Math.max(start, text.length - longest); at < text.length; at++) {
      const rest = text.slice(at);
      if (this.secrets.some((secret) => secret.length > rest.length && secret.startsWith(rest))) return at;
    }
    return text.length;
  }
}
