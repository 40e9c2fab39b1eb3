import { condition } from '@temporalio/workflow';
import { openProfile } from '../driver/opening.ts';
import type { Opening } from '../protocol/course.ts';
import { baselineMoment } from '../protocol/proof.ts';
import { capitalize } from '../protocol/text.ts';
import { perform } from '../scheduling/perform.ts';
import { end } from '../state/control.ts';
import { proveTip } from './proof.ts';
import { useList } from './stages.ts';
import { settingsOf, type Campaign } from './state.ts';
import { collect } from './units.ts';

/** The campaign's own workspace is where units are landed. */
export async function open(state: Campaign, opening: Opening): Promise<void> {
  const { course, profile } = state;
  const files = { base: course.base, checkpoint: course.tip };
  switch (opening.step) {
    case 'open':
      if (await openProfile(state, 'campaign', opening.input)) state.opening = { step: 'workspace' };
      return;
    case 'unshelve':
      ({ course: state.course, opening: state.opening } = await perform(
        state,
        'readCourse',
        'read how far the campaign had come',
        {},
      ));
      return;
    case 'workspace': {
      const outcome = await perform(state, 'prepare', 'prepare the landing workspace', {});
      if (outcome.kind === 'declined') return end(state, 'failed', outcome.reason);
      course.base = course.tip = outcome.base;
      const { list } = settingsOf(state);
      if (list) useList(state, list);
      state.opening = { step: 'setup' };
      return;
    }
    case 'setup': {
      const outcome = profile.setup
        ? await perform(state, 'setup', `setup: ${profile.setup}`, files)
        : undefined;
      if (outcome?.kind === 'failed')
        return refuseToStart(state, `The setup command ${outcome.how}.`, outcome.preview);
      if (outcome?.kind !== 'halted') state.opening = { step: 'baseline', reds: 0 };
      return;
    }
    case 'baseline':
      return baseline(state, opening);
  }
}

/** The tip only ever moves to a green tree, so from a red one nothing could land. */
async function baseline(state: Campaign, opening: Extract<Opening, { step: 'baseline' }>): Promise<void> {
  const { course, profile, grants } = state;
  const input = { base: course.base, checkpoint: course.tip, grants, baseline: true };
  const moment = baselineMoment({ midway: course.tip !== course.base });
  const outcome = profile.verify
    ? await perform(state, 'verify', `verify, ${moment}: ${profile.verify}`, input)
    : undefined;
  if (!outcome || outcome.kind === 'passed') {
    // After a change of verify, the tip's counts are not those of the base.
    const { tests, flaky } = outcome ?? {};
    proveTip(state, { flaky, tests: tests && course.tip !== course.base ? { after: tests.after } : tests });
    delete state.opening;
  }
  if (outcome?.kind !== 'failed' || opening.reds++ < profile.verifyRetries) return;
  opening.reds = 0;
  const hasBegun = course.listed > 0;
  const when = capitalize(baselineMoment({ midway: hasBegun }));
  const [cost, cure] = hasBegun
    ? ['', '']
    : [' No money was spent.', 'Make it pass first or, if only tests fail, pass --known-failures. '];
  refuseToStart(
    state,
    `${when}, \`${profile.verify}\` ${outcome.how}, so no unit could land.${cost}`,
    outcome.preview || 'It printed nothing.',
    `${cure}A check that only the finished branch can pass belongs in --final-verify. \`belay set\` changes a check.`,
  );
}

/** Once units have started, the cause is a new setting, and they wait while a person corrects it. */
function refuseToStart(state: Campaign, summary: string, detail: string, tip?: string): void {
  if (state.course.listed === 0) end(state, 'failed', [summary, detail, tip].filter(Boolean).join('\n\n'));
  else
    state.blocker = {
      kind: 'stuck',
      summary,
      detail,
      tip,
      denial: 'Stop the campaign',
    };
}

/** What people tell a campaign reaches every unit that starts, or comes back, from then on. */
export async function takeAdvice(state: Campaign): Promise<void> {
  const { course, orders } = state;
  const messages = [...orders.messages];
  course.advice = (
    await perform(
      state,
      'advise',
      'pass a message to the units',
      { advice: course.advice, messages },
      { subject: messages.length },
    )
  ).advice;
  orders.messages.splice(0, messages.length);
  course.unheard = true;
}

export async function close(state: Campaign): Promise<void> {
  await condition(() => !state.landingBusy && !state.busySlots?.length);
  collect(state);
  try {
    if (!state.ref.spec || state.opening?.step === 'unshelve') return;
    if (state.orders.messages.length > 0 && state.ending?.state !== 'done') await takeAdvice(state);
    await perform(state, 'freeSlots', 'free the slots', {
      slots: Math.max(state.course.slots ?? 0, settingsOf(state).parallel),
    });
  } finally {
    // An unread message would wake a campaign that cannot go on.
    if (state.ending?.state === 'failed') state.orders.messages = [];
  }
}
