import type { RequestDraft } from '../protocol/activities.ts';
import { formatAmount, type Spent } from '../protocol/budget.ts';
import { SKIP_PARKED } from '../protocol/choices.ts';
import type { Course, Unit } from '../protocol/course.ts';
import type { Budget } from '../protocol/options.ts';
import { plural } from '../protocol/text.ts';
import { setBudget } from '../requests/budget.ts';
import { ask, withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import type { Answer } from '../state/control.ts';
import { retry, retryForUser, skip, unland } from './setbacks.ts';
import { addSolo, hasChoice, unitsIn, type Campaign } from './state.ts';

// What a campaign asks of people.

/** Later units meet conflicts that the first ones did not. */
const PROJECTION_MARGIN = 1.25;

/** Asks the campaign's own request. Words that come with the answer become advice, unless it is the `closing` one. */
export async function askCampaign(
  state: Campaign,
  topic: string,
  draft: RequestDraft,
  closing?: Answer['decision'],
): Promise<Answer | undefined> {
  const { orders, course } = state;
  const isMoot = (): boolean => hasChoice(state) || (orders.sync !== undefined && !course.units.some(isSync));
  const answer = await ask(state, topic, draft, isMoot);
  if (!answer && isMoot()) withdraw(state);
  if (!state.asked) delete course.request;
  if (answer?.message && answer.decision !== closing) orders.messages.push(answer.message);
  return answer;
}

/** The diff so far as a `review` request. */
export async function describeWork(state: Campaign): Promise<RequestDraft> {
  const { course } = state;
  const { summary, detail, whole } = await perform(state, 'describeChanges', 'diff for the review', {
    base: course.base,
    checkpoint: course.tip,
    proof: course.proof,
  });
  return { kind: 'review', summary, detail, whole };
}

export async function reviewCanary(state: Campaign, canary: NonNullable<Course['canary']>): Promise<void> {
  const { course, budget, spending, profile } = state;
  const tried = course.landed + unitsIn(state, 'parked').length;
  const total = course.list?.total ?? tried;
  const projected = project(spending.own, tried, total);
  const raise = raised(budget, projected);
  if (!course.request) {
    const cost = profile.priced
      ? formatAmount('usd', projected.usd)
      : formatAmount('tokens', projected.tokens);
    const totals = Object.entries(raise).map(([limit, amount]) =>
      formatAmount(limit as keyof Budget, amount),
    );
    const work = await describeWork(state);
    const terms = [
      `All ${total} units should cost about ${cost}.`,
      `Approving goes on${totals.length > 0 ? `, and raises the budget to ${totals.join(' and ')}` : ''}. Your message reaches all later units.`,
      'Denying with a message has these units done again; denying without one stops the campaign.',
    ];
    const summary = `Review the first ${plural(course.landed, 'unit')}; all ${total} should cost about ${cost}`;
    course.request = { ...work, summary, reason: terms.join(' ') };
  }
  const answer = await askCampaign(state, 'canary', course.request);
  if (answer?.decision === 'allow') {
    delete course.canary;
    if (Object.keys(raise).length > 0) setBudget(state, raise);
  } else if (answer?.message) {
    const redo = canary.units.splice(0);
    unland(state, redo);
    retry(state, redo, 'The user has reviewed your change, which has landed, and wants more done to it.');
  } else if (answer) {
    state.stopping = 'Stopped: the first units were not accepted.';
  }
}

/** One request for all that did not land. */
export async function askAboutParked(state: Campaign): Promise<void> {
  const parked = unitsIn(state, 'parked');
  const answer = await askCampaign(
    state,
    `parked ${parked.length}`,
    {
      kind: 'stuck',
      denial: SKIP_PARKED,
      summary: `${plural(parked.length, 'unit')} did not land: ${parked.map(({ name }) => name).join(', ')}`,
      detail: parked.map(({ name, note }) => `- \`${name}\`: ${note}`).join('\n'),
      reason:
        'They can try again, with your message as advice. If you skip them, any that depend on them are skipped too, and the rest is finished.',
      tip: `\`belay units ${state.ref.id}\` groups them by cause, and \`belay retry\` and \`belay skip\` take chosen ones.`,
    },
    'deny',
  );
  if (answer?.decision === 'allow') retryForUser(state, parked);
  if (answer?.decision === 'deny') skip(state, parked, ({ note }) => note);
}

/** What all units will spend, if they are like those tried so far. */
export function project(
  { usd, tokens, steps }: Spent,
  tried: number,
  total: number,
): Record<'usd' | 'tokens' | 'steps', number> {
  const scale = total / tried;
  return { usd: usd * scale, tokens: Math.ceil(tokens * scale), steps: Math.ceil(steps * scale) };
}

/** The limits that are too low for the projection, raised to it with a margin. */
function raised(budget: Budget, projected: ReturnType<typeof project>): Budget {
  const wanted = {
    usd: Math.ceil(projected.usd * PROJECTION_MARGIN * 100) / 100,
    tokens: Math.ceil(projected.tokens * PROJECTION_MARGIN),
    steps: Math.ceil(projected.steps * PROJECTION_MARGIN),
  };
  return Object.fromEntries(
    Object.entries(wanted).filter(([limit, amount]) => amount > (budget[limit as keyof Budget] ?? Infinity)),
  );
}

function isSync({ assignment }: Unit): boolean {
  return assignment.kind === 'sync';
}

/** One more task, for what a person has just said. The final checks then run again. */
export function followUp(state: Campaign): void {
  state.course.stage = 'after';
  addSolo(state, 'the follow-up', { kind: 'follow-up' }, { feedback: state.orders.attached });
  delete state.orders.attached;
}
