import type { Allowance, RequestDraft, Spending } from '../protocol/activities.ts';
import { type Limit, type Spent, type Used, formatAmount, reached } from '../protocol/budget.ts';
import type { Budget } from '../protocol/options.ts';
import { wait } from '../scheduling/waiting.ts';
import { type Control, emit, end } from '../state/control.ts';
import { ask, ownRequest, withdraw } from './requests.ts';

const TOPIC = 'budget';
/** What renews a limit that began at zero. Raised by that, it would be spent again at once. */
const FROM_ZERO: Required<Budget> = { usd: 5, tokens: 1_000_000, steps: 50, minutes: 60 };

export function allowance({ budget, parent, activeMs }: Control): Allowance {
  const limits = parent ? { shared: parent.directive.shared, own: budget } : { shared: budget };
  return budget.minutes === undefined ? limits : { ...limits, minutesUsed: activeMs / 60_000 };
}

export function used({ spending, activeMs }: Control): Used {
  return { ...spending.own, minutes: activeMs / 60_000 };
}

/** Figures can arrive out of order, from several children. Spend never falls, so the larger is the later. */
export function recordSpending(control: Control, { own, shared }: Partial<Spending>): void {
  const { spending } = control;
  spending.shared = later(spending.shared, shared);
  spending.own = control.parent ? later(spending.own, own) : spending.shared;
}

export function hasRoom(control: Control): boolean {
  return reached(control.budget, used(control)).length === 0 && hasSharedRoom(control);
}

export function isAskingForRoom({ asked }: Control): boolean {
  return asked?.topic === TOPIC;
}

/** Parks until the budget has room. Only the root asks a person; a child waits to hear from it. */
export async function awaitRoom(control: Control, orUntil: () => boolean = () => false): Promise<void> {
  const spent = reached(control.budget, used(control));
  if (control.parent) {
    if (spent.length > 0 && hasSharedRoom(control))
      return end(control, 'failed', `It used up its own budget: ${describe(control, spent)}.`);
    control.starved = true;
    await wait(control, () => hasSharedRoom(control) || orUntil());
    control.starved = !hasSharedRoom(control);
    return;
  }
  const answer = await ask(
    control,
    TOPIC,
    budgetRequest(control, spent),
    () => hasRoom(control) || orUntil(),
  );
  if (!answer && hasRoom(control)) withdraw(control);
  if (answer?.message) control.orders.messages.push(answer.message);
  if (answer?.decision === 'deny')
    control.stopping = 'Stopped: the budget was spent, and no more was granted.';
  if (answer?.decision === 'allow')
    setBudget(control, renewed(control.budget, control.profile.budget, used(control)));
}

export function setBudget(control: Control, limits: Budget, by?: string): void {
  control.budget = { ...control.budget, ...limits };
  emit(control, { type: 'budget', budget: control.budget, by });
  // If there is still no room, the next request has the new figures.
  if (isAskingForRoom(control) && (hasRoom(control) || ownRequest(control))) withdraw(control);
}

/** Each spent limit, raised by its first amount. If one reply has overshot even that, it counts from there. */
export function renewed(budget: Budget, first: Budget, use: Used): Budget {
  const raised = reached(budget, use).map((limit) => {
    const [current, spent] = [budget[limit] ?? 0, use[limit] ?? 0];
    const amount = (first[limit] ?? current) || FROM_ZERO[limit];
    return [limit, (current + amount > spent ? current : spent) + amount] as const;
  });
  return Object.fromEntries(raised);
}

/** "$20.13 of $20.00". */
export function describe(control: Control, limits: Limit[]): string {
  const use = used(control);
  return limits
    .map(
      (limit) =>
        `${formatAmount(limit, use[limit] ?? 0)} of ${formatAmount(limit, control.budget[limit] ?? 0)}`,
    )
    .join(', ');
}

function hasSharedRoom({ parent, spending }: Control): boolean {
  return !parent || reached(parent.directive.shared, spending.shared).length === 0;
}

function budgetRequest(control: Control, spent: Limit[]): RequestDraft {
  const next = renewed(control.budget, control.profile.budget, used(control));
  const totals = spent.map((limit) => formatAmount(limit, next[limit] ?? 0)).join(' and ');
  return {
    kind: 'budget',
    summary: `The budget is spent: ${describe(control, spent)}`,
    detail: `Renewing raises it to ${totals}.`,
    renewal: next,
  };
}

function later(known: Spent, news: Spent | undefined): Spent {
  return news && news.tokens + news.steps >= known.tokens + known.steps ? news : known;
}
