import type { Merging, UnitList } from '../protocol/campaign.ts';
import { canarySize } from '../protocol/course.ts';
import type { Intake } from '../protocol/pulls.ts';
import type { Payload } from '../protocol/signals.ts';
import { plural } from '../protocol/text.ts';
import { perform } from '../scheduling/perform.ts';
import { emit, end, note, type Answer } from '../state/control.ts';
import { renewKeys } from '../state/keys.ts';
import { ACCEPTED, closeIntake, closeOrder, refused } from '../state/receipts.ts';
import { judgeBranch } from './judge.ts';
import { sweep } from './sweep.ts';
import { askCampaign, describeWork, followUp } from './reviews.ts';
import { addSolo, sessionOf, settingsOf, type Campaign } from './state.ts';

// What a campaign does when no unit is under way: plan, before, units, after, final verify, review, finish.

const MAX_FINAL_FIXES = 2;

export async function advance(state: Campaign): Promise<void> {
  const { course } = state;
  const settings = settingsOf(state);
  switch (course.stage) {
    case 'plan':
      if (!course.list) return plan(state);
      course.stage = 'before';
      if (settings.before) addSolo(state, '--before', { kind: 'before' });
      return;
    case 'before':
      course.stage = 'units';
      return;
    case 'units':
      delete course.canary;
      if (settings.sweep && course.sweep?.tip !== course.tip) return sweep(state, 'at the end');
      course.stage = 'after';
      if (settings.after && !course.hadAfter) addSolo(state, '--after', { kind: 'after' });
      course.hadAfter = true;
      return;
    case 'after':
      return finalVerify(state);
    case 'judge':
      return judgeBranch(state);
    case 'review':
      return review(state);
    case 'finish':
      if (course.unheard) return followUp(state);
      return settings.sweep && course.sweep?.tip !== course.tip
        ? sweep(state, 'for the result')
        : finish(state);
  }
}

export function useList(state: Campaign, list: UnitList): void {
  const { course } = state;
  const size = canarySize(settingsOf(state).canary, list.total);
  if (!course.list && size > 0) course.canary = { size, units: [] };
  course.list = list;
  emit(state, { type: 'units-listed', list });
}

/** Merges the base branch as a unit of its own, which gets an agent only if it conflicts or is red. */
export async function sync(state: Campaign, { ref }: Payload<'sync'>): Promise<void> {
  const outcome = await perform(state, 'mergeBase', `sync with ${ref ?? 'the base branch'}`, {
    tip: state.course.tip,
    origin: state.course.base,
    ref,
  });
  closeOrder(state, 'sync', outcome.kind === 'declined' ? refused(outcome.reason) : ACCEPTED);
  if (outcome.kind === 'current') note(state, 'The base has gained nothing, so there is nothing to sync.');
  if (outcome.kind === 'merged') queueMerge(state, outcome);
}

/** The same for commits that others have added to the campaign's branch. */
export async function takeIn(state: Campaign, order: Intake): Promise<void> {
  const input = { base: state.course.base, checkpoint: state.course.tip, ...order };
  const outcome = await perform(state, 'mergeOthers', 'take in the commits of others', input);
  closeIntake(state, order);
  if (outcome.kind === 'declined') note(state, `New commits were not taken in: ${outcome.reason}`, 'warning');
  if (outcome.kind === 'merged') queueMerge(state, outcome);
}

function queueMerge(state: Campaign, { base, takenIn, files }: Merging & { kind: 'merged' }): void {
  // A final verify that a lost workflow began was of the tip before this merge.
  renewKeys(state);
  addSolo(
    state,
    takenIn ? 'the commits of others' : 'the merge of the base',
    { kind: 'sync', base, takenIn },
    { files, state: files.conflicts.length > 0 ? 'pending' : 'landing' },
  );
}

export async function relist(state: Campaign): Promise<void> {
  const { course } = state;
  if (course.list && settingsOf(state).sweep) await sweep(state, 'after a sync');
  else if (course.list) {
    const input = { list: course.list.hash, base: course.base, checkpoint: course.tip };
    const { list } = await perform(state, 'relist', 'list the units again', input);
    note(
      state,
      `Synced with ${course.base.slice(0, 12)}, which adds ${plural(list.total - course.list.total, 'unit')}.`,
    );
    useList(state, list);
  }
  if (course.stage !== 'plan' && course.stage !== 'before') course.stage = 'units';
  delete course.relist;
}

async function plan(state: Campaign): Promise<void> {
  const { course } = state;
  if (!course.planner) return startPlanner(state);
  if (!course.request || !course.proposal) {
    const { proposal } = await perform(state, 'readProposal', 'read the proposed units', {});
    if (!proposal)
      return end(state, 'failed', 'The planner proposed no units. Name them with --each or --each-from.');
    course.request = proposal.request;
    course.proposal = proposal.list;
  }
  const answer = await askCampaign(state, 'plan', course.request);
  if (answer?.decision === 'allow') useList(state, course.proposal);
  else if (answer?.message) startPlanner(state, 'The user did not approve these units. Propose them again.');
  else if (answer) state.stopping = 'Stopped: the units were not approved.';
}

function startPlanner(state: Campaign, text?: string): void {
  const { course } = state;
  const unit = addSolo(
    state,
    'the plan',
    { kind: 'plan' },
    { session: course.planner, feedback: text ? { text } : undefined },
  );
  course.planner = sessionOf(state, unit);
}

async function finalVerify(state: Campaign): Promise<void> {
  const { course, grants, profile } = state;
  const command = settingsOf(state).finalVerify;
  const outcome = command
    ? await perform(state, 'finalVerify', `final verify: ${command}`, {
        origin: course.base,
        tip: course.tip,
        grants,
      })
    : undefined;
  if (!outcome || outcome.kind === 'passed') course.stage = 'judge';
  if (outcome?.kind !== 'failed' || course.finalReds++ < profile.verifyRetries) return;
  course.finalReds = 0;
  if (course.finalFixes++ < MAX_FINAL_FIXES) {
    addSolo(
      state,
      'the fix for --final-verify',
      { kind: 'final-fix' },
      { feedback: { text: `It ${outcome.how}:`, stored: outcome.stored } },
    );
    return;
  }
  course.finalFixes = 0;
  state.blocker = {
    kind: 'stuck',
    summary: `\`${command}\` still fails on the finished branch`,
    detail: `It ${outcome.how}:\n\n${outcome.preview}\n\nIf you try again, an agent gets your message as advice. If you stop, what has landed stays.`,
    denial: 'Stop the campaign',
  };
}

async function review(state: Campaign): Promise<void> {
  const { course, profile } = state;
  const answer: Answer | undefined = profile.review
    ? await askCampaign(state, 'review', (course.request ??= await describeWork(state)), 'allow')
    : { decision: 'allow' };
  if (answer?.decision === 'allow') course.stage = 'finish';
  else if (answer?.message) followUp(state);
  else if (answer) state.stopping = 'Stopped: the result was not accepted.';
}

function finish(state: Campaign): void {
  const { landed, unchanged = 0, skipped, skippedSolos = [], list, sweep } = state.course;
  const idle = unchanged > 0 ? ` ${unchanged} of them changed nothing.` : '';
  const left =
    skipped.length > 0 ? ` ${skipped.length} skipped: \`belay report ${state.ref.id}\` names them.` : '';
  const dropped = skippedSolos.length > 0 ? ` It went without ${skippedSolos.join(' and ')}.` : '';
  end(
    state,
    'done',
    `Landed ${landed} of ${plural(list?.total ?? 0, 'unit')} on ${state.profile.branch}.${idle}${left}${dropped}${sweep ? ` ${sweep.summary}` : ''}`,
  );
}
