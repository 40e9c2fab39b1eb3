import type { Profile } from './session.ts';

export interface PlanItem {
  text: string;
  status: 'pending' | 'active' | 'done';
}

/** What a tool asks of the workflow, because only the workflow can wait for free or keep state. */
export type Effect =
  | { kind: 'plan'; items: PlanItem[] }
  | { kind: 'question'; question: string; options: string[] }
  | { kind: 'proposal'; plan: string; whole?: string }
  | { kind: 'sleep'; seconds: number }
  /** The sandbox refused the command these hosts. `grants` are the rules that would open them. */
  | { kind: 'hosts'; command: string; hosts: string[]; grants: string[] }
  /** These files may hold the conflict markers of a sync again. */
  | { kind: 'conflicts'; paths: string[] }
  | { kind: 'delegate'; agent: string; profile: Profile };

export function isOpen(item: PlanItem): boolean {
  return item.status !== 'done';
}

/**
 * The plan's last item, if it is in progress and all the others are done. A final answer usually ends that item,
 * such as "run the tests", without a call to say so.
 */
export function closingItem(plan: PlanItem[]): PlanItem | undefined {
  const firstOpen = plan.find(isOpen);
  return firstOpen?.status === 'active' && firstOpen === plan.at(-1) ? firstOpen : undefined;
}

/** The items that a final answer leaves undone. */
export function itemsLeft(plan: PlanItem[]): PlanItem[] {
  return closingItem(plan) ? [] : plan.filter(isOpen);
}

/** The plan as the model reads it. */
export function formatPlan(plan: PlanItem[]): string {
  return plan.map(({ status, text }) => `- [${status}] ${text}`).join('\n');
}
