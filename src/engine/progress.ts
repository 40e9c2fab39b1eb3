import type { OnProgress } from './cli-release.ts';

const BAR_WIDTH = 24;

/** Shows each step on a line of its own and, on a terminal, a download as a bar that fills. */
export function showProgress(stream: { isTTY?: boolean; write(text: string): unknown }): OnProgress {
  let shown = '';
  let lineOpen = false;
  return ({ message, bytes }) => {
    const bar = stream.isTTY ? bytes : undefined;
    const line = bar ? `${message} ${drawBar(bar.done / bar.total)}` : `${message}…`;
    if (line === shown) return;
    shown = line;
    const before = bar ? '\r' : lineOpen ? '\n' : '';
    lineOpen = bar !== undefined && bar.done < bar.total;
    stream.write(`${before}${line}${lineOpen ? '' : '\n'}`);
  };
}

function drawBar(share: number): string {
  const filled = '█'.repeat(Math.floor(Math.min(share, 1) * BAR_WIDTH));
  return `${filled.padEnd(BAR_WIDTH, '░')} ${Math.floor(share * 100)}%`;
}
