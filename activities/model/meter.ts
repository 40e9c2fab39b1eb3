import { isObject, parseJson } from './json.ts';
import type { DraftCall } from './reply.ts';
import type { StreamWatcher, Usage } from './types.ts';
import { NO_USAGE, estimateTokens } from './usage.ts';

/** Keeps what a stream has cost so far: the endpoint's own counts, and an estimate of the output since. */
export class Meter {
  usage = NO_USAGE;

  constructor(private readonly watcher: StreamWatcher) {}

  report(counts: Partial<Usage>): void {
    this.usage = { ...this.usage, ...counts };
    this.watcher.onUsage(this.usage);
  }

  /** Counts a piece of output, shows it unless it is part of a call, and returns it. */
  add(kind: 'text' | 'thinking' | 'call', piece: string): string {
    if (piece === '') return piece;
    this.report({ output: this.usage.output + estimateTokens(piece) });
    if (kind !== 'call') this.watcher.onDelta(kind, piece);
    return piece;
  }

  /** Announces a call whose pieces have ended, unless they were cut off. */
  endCall({ json, ...call }: DraftCall): void {
    const input = parseJson(json);
    if (isObject(input)) this.watcher.onCall?.({ ...call, input });
  }
}
