// The pieces of the screen that change: work in hand, the plan, the open request and the menu.
import { type PlanItem, isOpen } from '../../../workflows/protocol/effects.ts';
import type { Request, Status } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { type Text, bold, cyan, dim, joined, render, table, yellow } from '../../cli/text.ts';
import { requestView } from '../../cli/views/request.ts';
import { doingView, planProgress, planView } from '../../cli/views/status.ts';
import { span } from '../../cli/views/time.ts';
import { choicesOf } from '../../conversation/choices.ts';
import type { Call, Progress } from '../../conversation/progress.ts';
import type { Completion } from '../completion.ts';
import { widthOf } from '../rows.ts';

export const SPINNER_MS = 160;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const PLAN_LINES = 5;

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

export function menuView(menu: Completion[], selected?: Completion): Text {
  return table(
    menu.map((item) => {
      const name = item.label.replaceAll('\n', '\\n');
      const about = item.description === undefined ? [] : [oneLine(item.description, 200)];
      return item === selected
        ? [cyan('▸ ', bold(name)), ...about]
        : [`  ${name}`, ...about.map((text) => dim(text))];
    }),
  );
}

export function elapsed(since: string | undefined, now: number): Text {
  const ms = since ? now - Date.parse(since) : 0;
  return ms >= 1000 && dim(`  ${span(ms)}`);
}
