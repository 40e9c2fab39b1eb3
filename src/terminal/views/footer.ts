// The line below the input: the mode, the meters, and hints at keys.
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import type { Status } from '../../../workflows/protocol/status.ts';
import { type Text, cyan, dim, green, joined, render, yellow } from '../../cli/text.ts';
import type { Scene } from '../frame.ts';
import { textOf } from '../input.ts';
import type { Modes } from '../mode-switch.ts';
import { widthOf } from '../rows.ts';

/** A meter turns yellow at this share of its limit. */
const NEARLY_FULL = 0.8;
const MODE_STYLES = { ask: dim, auto: yellow, plan: cyan };

export function footerView(scene: Scene, columns: number): Text {
  const { input, status, modes } = scene;
  if (textOf(input).startsWith('!')) return ['  ', shellHint(textOf(input), status)];
  const gauges = [...(modes ? [modeView(modes)] : []), ...(status ? meters(status) : [])];
  const line = (count: number): Text => ['  ', joined(gauges.slice(0, count), dim(' · '))];
  // A narrow line loses the other meters first, and then the hints. The mode, spend and context always stay.
  for (const keys of [keyHints(scene), keyHints(scene).slice(0, 1)].map((hints) => hints.join(' · '))) {
    for (const count of [5, 4, 3]) {
      const spare = columns - widthOf(render(line(count))) - keys.length - 2;
      if (spare >= 2) return [line(count), ' '.repeat(spare), dim(keys)];
    }
  }
  return line(3);
}

function keyHints({ progress, status, ownCommand }: Scene): string[] {
  if (ownCommand) return ['esc ends your command'];
  if (progress.phase === 'working' && !status?.units) return ['esc interrupts', 'ctrl-c detaches'];
  return progress.phase === 'new'
    ? ['shift-tab switches mode', '/help', 'ctrl-c leaves']
    : ['/help', 'ctrl-c leaves'];
}

function shellHint(line: string, status?: Status): Text {
  const isWithheld = line.startsWith('!!') || status?.units;
  const told = isWithheld ? 'the agent is not told' : 'the agent gets the output, unless !!';
  return [yellow('runs in your checkout, unsandboxed'), dim(` · ${told}`)];
}

function modeView({ now, next }: Modes): Text {
  return [next && dim(`${now} → `), MODE_STYLES[next ?? now](`${next ?? now} mode`)];
}

/** Spend and context first, since a narrow screen keeps only the first few. */
function meters({ spent, budget, context, steps, model, units }: Status): Text[] {
  const cost = spent.usd === null ? formatAmount('tokens', spent.tokens) : formatAmount('usd', spent.usd);
  const limit = spent.usd !== null && budget.usd;
  const full = context && context.tokens / context.limit;
  return [
    limit ? warnAt((spent.usd ?? 0) / limit, `${cost} of ${formatAmount('usd', limit)}`) : dim(cost),
    full !== undefined && [dim('context '), bar(full, 5), warnAt(full, ` ${Math.round(100 * full)}%`)],
    !units && dim(`step ${steps}`),
    dim(model),
  ].filter((meter) => meter !== false);
}

function bar(share: number, width: number): Text {
  const filled = Math.round(Math.min(1, share) * width);
  return [green('━'.repeat(filled)), dim('─'.repeat(width - filled))];
}

function warnAt(share: number, text: string): Text {
  return share >= NEARLY_FULL ? yellow(text) : dim(text);
}
