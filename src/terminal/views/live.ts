// The pieces of the screen that change: work in hand, the plan, the open request, the menu and the meters.
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import { type PlanItem, isOpen } from '../../../workflows/protocol/effects.ts';
import type { Request, Status } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { type Text, bold, cyan, dim, green, joined, render, table, yellow } from '../../cli/text.ts';
import { requestView } from '../../cli/views/request.ts';
import { doingView, planProgress, planView } from '../../cli/views/status.ts';
import { span } from '../../cli/views/time.ts';
import { choicesOf } from '../../conversation/choices.ts';
import type { Command } from '../../conversation/commands.ts';
import type { Call, Progress } from '../../conversation/progress.ts';
import { widthOf } from '../rows.ts';

export const SPINNER_MS = 160;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const PLAN_LINES = 5;
/** A meter turns yellow at this share of its limit. */
const NEARLY_FULL = 0.8;

export function spinner(now: number): Text {
  return cyan(SPINNER.charAt(Math.floor(now / SPINNER_MS) % SPINNER.length));
}

/** A call that runs no command, or a child. */
export function callView({ title, since }: Call, now: number): Text {
  return [spinner(now), ' ', oneLine(title, 300), elapsed(since, now)];
}

/** What the session does when no call shows it. */
export function activityView(
  { draft, retry, since }: Progress,
  status: Status | undefined,
  now: number,
): Text {
  const wait = retry ? { doing: retry.reason, until: retry.until } : status?.until ? status : {};
  const doing = doingView(wait) ?? (draft?.text ? 'Writing' : draft ? 'Thinking' : 'Working');
  return [spinner(now), ' ', doing, elapsed(since, now)];
}

/** The items around the one in hand. A finished plan takes no room. */
export function planWindow(plan: PlanItem[]): Text {
  const next = plan.findIndex(isOpen);
  if (next < 0) return undefined;
  const top = Math.max(0, Math.min(next - 1, plan.length - PLAN_LINES));
  return ['\n', dim(`≡ Plan: ${planProgress(plan)}`), '\n', planView(plan.slice(top, top + PLAN_LINES))];
}

/** A question's options are left to `choicesView`, and a detail that only repeats the summary is left out. */
export function askedView(request: Request, id = request.session): Text {
  const { summary, detail } = request;
  const isRepeat = request.kind === 'question' && detail === summary;
  return requestView(id, { ...request, detail: isRepeat ? '' : detail, options: [] });
}

/** On one line if they fit. `waiting` counts the requests behind this one. */
export function choicesView(request: Request, waiting: number, columns: number): Text {
  const keys = choicesOf(request).map(({ label }, at) => [
    '  ',
    bold(yellow(at + 1)),
    ' ',
    label.replaceAll('\n', '\\n'),
  ]);
  const parts = [...keys, waiting > 0 && dim(`  (${waiting} more waiting)`)];
  const line = joined(parts, ' ');
  return widthOf(render(line)) <= columns ? line : joined(parts, '\n');
}

export function menuView(commands: Command[], selected?: Command): Text {
  return table(
    commands.map((command) => {
      const [name, about] = [`/${command.name}`, oneLine(command.description, 200)];
      return command === selected ? [cyan('▸ ', bold(name)), about] : [`  ${name}`, dim(about)];
    }),
  );
}

/** Spend and context first, since a narrow screen keeps only the first few. */
export function meters({ spent, budget, context, steps, mode, model, units }: Status): Text[] {
  const cost = spent.usd === null ? formatAmount('tokens', spent.tokens) : formatAmount('usd', spent.usd);
  const limit = spent.usd !== null && budget.usd;
  const full = context && context.tokens / context.limit;
  return [
    limit ? warnAt((spent.usd ?? 0) / limit, `${cost} of ${formatAmount('usd', limit)}`) : dim(cost),
    full !== undefined && [dim('context '), bar(full, 5), warnAt(full, ` ${Math.round(100 * full)}%`)],
    !units && dim(`step ${steps}`),
    dim(`${mode} mode`),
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

function elapsed(since: string | undefined, now: number): Text {
  const ms = since ? now - Date.parse(since) : 0;
  return ms >= 1000 && dim(`  ${span(ms)}`);
}
