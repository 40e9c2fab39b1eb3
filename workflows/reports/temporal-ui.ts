import { defineSearchAttributeKey } from '@temporalio/common';
import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { formatBudget, formatSpend } from '../protocol/budget.ts';
import { wordingOf } from '../protocol/choices.ts';
import { type Request, SEARCH_ATTRIBUTES, type Status } from '../protocol/status.ts';
import { clip, oneLine, visible } from '../protocol/text.ts';
import type { Control } from '../state/control.ts';

/** Temporal allows 20,000 bytes, and a character can take three. */
const DETAILS_LIMIT = 6500;
const REQUESTS_SHOWN = 3;
const PLAN_ITEMS_SHOWN = 15;
const DETAIL_SHOWN = 800;
const MARKS = { done: '✓', active: '▸', pending: '○' };

const STATE = defineSearchAttributeKey(SEARCH_ATTRIBUTES.state, 'KEYWORD');
const REPO = defineSearchAttributeKey(SEARCH_ATTRIBUTES.repo, 'KEYWORD');
const ROOT = defineSearchAttributeKey(SEARCH_ATTRIBUTES.root, 'KEYWORD');
const COST = defineSearchAttributeKey(SEARCH_ATTRIBUTES.cost, 'DOUBLE');

export function indexForSearch(control: Control, status: Status): void {
  const known = workflowInfo().typedSearchAttributes;
  const cost = status.spent.usd;
  if (known.get(STATE) === status.state && (known.get(COST) ?? null) === cost) return;
  upsertSearchAttributes([
    { key: STATE, value: status.state },
    { key: REPO, value: clip(status.repo, 255) },
    { key: ROOT, value: control.parent?.root ?? status.id },
    { key: COST, value: cost },
  ]);
}

/** Keeps the cost roughly current between events. Each update is an event in the history, so they are few. */
export function indexCost({ spending }: Control): void {
  const known = workflowInfo().typedSearchAttributes.get(COST);
  const cost = spending.own.usd;
  if (known !== undefined && cost > known * 1.1 + 0.1) upsertSearchAttributes([{ key: COST, value: cost }]);
}

/** The Markdown that the Temporal UI shows as the workflow's current details. */
export function currentDetails(status: Status): string {
  const { state, steps, spent, doing, requests, plan, result, units, budget } = status;
  // Amounts are code, because the UI reads what stands between two dollar signs as a formula.
  const facts = [`**${state}**`, `step ${steps}`, `spent \`${formatSpend(spent)}\``];
  if (!status.parent) facts.push(`budget \`${formatBudget(budget)}\``);
  if (units) facts.push(`${units.landed} of ${units.total} units landed`);
  const items = plan
    .slice(0, PLAN_ITEMS_SHOWN)
    .map((item) => `${MARKS[item.status]} ${oneLine(item.text, 80)}`);
  const parts = [
    facts.join(' · '),
    ...requests.slice(0, REQUESTS_SHOWN).map(describeRequest),
    requests.length > REQUESTS_SHOWN && `\`belay inbox\` lists all ${requests.length} requests.`,
    doing && `**Now**\n${verbatim(oneLine(doing, 120))}`,
    items.length > 0 && `**Plan**\n${verbatim(items.join('\n'))}`,
    result && `**Result**\n${verbatim(clip(result, 1000))}`,
  ];
  return clip(parts.filter(Boolean).join('\n\n'), DETAILS_LIMIT);
}

function describeRequest(request: Request): string {
  const { id, kind, summary, detail, reason, tip, options = [] } = request;
  const shown =
    detail.length > DETAIL_SHOWN
      ? `${clip(detail, DETAIL_SHOWN)}\n[clipped: belay show has the rest]`
      : detail;
  const lines = [
    summary,
    !summary.endsWith(detail) && `\n${shown.trimEnd()}`,
    ...options.map((option) => `- ${oneLine(option, 80)}`),
    reason && `\n${oneLine(reason, 200)}`,
    tip,
  ];
  const message = kind === 'question' ? 'your answer' : undefined;
  return [
    `**Request ${id}** (${kind})`,
    verbatim(lines.filter(Boolean).join('\n')),
    `More Actions → Send a Signal → \`approval\`, with this. ${describeChoices(request)}`,
    // The UI's editor would lay it out like this on the click on Submit, and so move the button from under it.
    verbatim(JSON.stringify({ id, decision: 'allow', message, by: 'your name' }, null, 2)),
  ].join('\n');
}

function describeChoices(request: Request): string {
  const { allow, deny, message } = wordingOf(request);
  const describe = (decision: 'allow' | 'deny', label: string): string =>
    `\`"${decision}"\`: ${label}${message?.decision === decision ? `, with ${message.holds} as \`"message"\`` : ''}.`;
  return `${describe('allow', allow)} ${describe('deny', deny)}`;
}

/** A code block that nothing inside can close, with invisible characters spelled out. */
function verbatim(text: string): string {
  const fence = '`'.repeat(
    (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1,
  );
  return `${fence}\n${visible(text)}\n${fence}`;
}
