import {
  ChildWorkflowCancellationType,
  condition,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  sleep,
  startChild,
  TemporalFailure,
} from '@temporalio/workflow';
import { reached } from '../protocol/budget.ts';
import type { ChildEnding, Directive, News } from '../protocol/children.ts';
import { WORKFLOW_TASK_TIMEOUT, type Launch } from '../protocol/session.ts';
import { hasEnded, isFinal, TEXT_LIMITS } from '../protocol/status.ts';
import { clip, oneLine } from '../protocol/text.ts';
import { isSamePull, logPull } from '../reports/pull-requests.ts';
import { awaitRoom, hasRoom, isAskingForRoom, recordSpending, used } from '../requests/budget.ts';
import { shareGrants } from '../requests/grants.ts';
import { activity, attempt, performAs } from '../scheduling/perform.ts';
import { waitUninterrupted } from '../scheduling/waiting.ts';
import { emit, isInterrupted, isPaused, type Child, type Control, type Parent } from '../state/control.ts';
import { keyOf } from '../state/keys.ts';

const QUIET_MS = { working: 60_000, parked: 3_600_000 };
const START_TRIES = 20;

export interface ChildLaunch extends Launch {
  parent: Parent;
}

/** Starts a child session. It is abandoned, in Temporal's terms, so that it outlives a continue-as-new. */
export async function startChildSession(
  control: Control,
  { id, ordinal }: { id: string; ordinal: number },
  launch: Launch,
): Promise<void> {
  const child: Child = { news: firstNews(control, id, launch), ordinal, stop: false, answers: [] };
  // Its first news can arrive together with the word that it has started, and is handled before that.
  control.children[id] = child;
  emit(control, {
    type: 'child-started',
    child: id,
    isUnit: !!control.profile.campaign,
    task: oneLine(launch.task, TEXT_LIMITS.summary),
  });
  await launchChild(control, child, launch);
}

/** A child whose workflow has not been seen since the parent came back from the store. */
export function unconfirmedChild(control: Control): Child | undefined {
  return living(control).find(({ told }) => told === undefined);
}

/** Takes the child back if it still runs, and otherwise reads its ending or starts it again from its snapshot. */
export async function reconnect(control: Control, child: Child): Promise<void> {
  const { id } = child.news;
  const found = await activity('findChild', `look for ${id}`, { id });
  if (found.kind === 'cut-short') return launchChild(control, child, found.launch);
  if (found.kind === 'ended') applyEnding(control, found.ending);
  child.told = '';
}

/** Takes in a child's `news` signal. */
export function applyNews(control: Control, news: News): void {
  const child = Object.hasOwn(control.children, news.id) && control.children[news.id];
  if (!child || !isLiving(child) || news.revision < child.news.revision) return;
  const earlier = child.news;
  const answered = new Set(child.answers.map(({ id }) => id));
  child.news = { ...news, requests: news.requests.filter(({ id }) => !answered.has(id)) };
  logRequests(control, earlier, child.news);
  recordSpending(control, { shared: news.shared });
  shareGrants(control, news.grants);
  countParallelTime(control, news.activeMs - earlier.activeMs);
  if (news.pullRequest && !isSamePull(earlier.pullRequest, news.pullRequest))
    logPull(control, earlier.pullRequest, news.pullRequest);
  // A campaign that is done runs while one of its pieces does, and the store has to show that.
  if (control.ended && news.state !== earlier.state) control.outbox.saveAfter = control.counters.revision;
  if (hasEnded(news.state) && !news.following) {
    const result = clip(news.result?.text ?? '', TEXT_LIMITS.preview);
    emit(control, {
      type: 'child-ended',
      child: news.id,
      isUnit: !!control.profile.campaign,
      state: news.state,
      result,
    });
  }
}

/** Adds to the working time. Children work in parallel, so it never grows faster than the clock. */
export function countParallelTime(control: Control, workedMs: number): void {
  const counted = Math.max(0, Math.min(workedMs, Date.now() - control.clockedAt));
  control.activeMs += counted;
  control.clockedAt = Date.now();
}

/** Waits for `ready`. Meanwhile it asks for budget on the children's behalf, and checks on quiet ones. */
export async function superviseUntil(control: Control, ready: () => boolean): Promise<void> {
  const mustAsk = (): boolean =>
    isAskingForRoom(control) ||
    (!hasRoom(control) && (isOutOfTime(control) || living(control).some(({ news }) => news.starved)));
  if (mustAsk()) await awaitRoom(control, ready);
  else await watch(control, () => ready() || mustAsk() || isInterrupted(control));
}

/** Tells all children to stop. Returns whether they have; if not, call it again. */
export async function stopChildren(control: Control): Promise<boolean> {
  // One that is unconfirmed is told too. If it is gone, the failed signal shows that.
  for (const child of living(control)) Object.assign(child, { stop: true, told: child.told ?? '' });
  const gone = (): boolean => living(control).length === 0;
  if (!gone()) await watch(control, gone);
  return gone();
}

/** Runs beside the loop, passing pause, stop, budget, grants and answers down to the children. */
export async function directChildren(control: Control): Promise<never> {
  const behind = (): Child[] =>
    living(control).filter(
      (child) =>
        child.told !== undefined &&
        (child.answers.length > 0 || child.told !== JSON.stringify(directiveFor(control, child))),
    );
  for (;;) {
    await condition(() => behind().length > 0);
    await Promise.all(
      behind().map(async (child) => {
        const directive = directiveFor(control, child);
        const [approval] = child.answers;
        const arrived = await (approval
          ? signal(child.news.id, 'approval', approval)
          : signal(child.news.id, 'directive', directive));
        if (!arrived) child.unreachable = true;
        if (approval) child.answers.shift();
        else child.told = JSON.stringify(directive);
      }),
    );
  }
}

/** Returns whether the workflow was there to receive the signal. */
export async function signal(id: string, name: string, payload: unknown): Promise<boolean> {
  try {
    await getExternalWorkflowHandle(id).signal(name, payload);
    return true;
  } catch (error) {
    if (error instanceof TemporalFailure) return false;
    throw error;
  }
}

export function isLiving({ news }: Child): boolean {
  return !isFinal(news);
}

export function living(control: Control): Child[] {
  return Object.values(control.children).filter(isLiving);
}

/** A child that was terminated sends no news, so after a quiet spell, or a failed signal, the parent checks. */
async function watch(control: Control, ready: () => boolean): Promise<void> {
  const parked = living(control).every(({ news, stop }) => news.state !== 'running' && !stop);
  const until = Date.now() + (parked ? QUIET_MS.parked : QUIET_MS.working);
  const anyUnreachable = (): boolean => living(control).some(({ unreachable }) => unreachable);
  await waitUninterrupted(control, () => ready() || anyUnreachable(), { until, reason: 'children' });
  if (ready() || (Date.now() < until && !anyUnreachable())) return;
  for (const child of living(control)) delete child.unreachable;
  const ids = living(control).map(({ news }) => news.id);
  // A check that fails tells nothing, and the next quiet spell brings another.
  const endings = await attempt(activity('checkChildren', 'check on children', { ids }));
  for (const ending of Array.isArray(endings) ? endings : []) {
    // A subagent that was terminated has left its command running, in the way of its parent's work.
    const { id } = ending;
    if (ending.state === 'failed' && !control.profile.campaign)
      await attempt(
        performAs(control, keyOf(control, 'release', id), 'release', `end the jobs of ${id}`, { child: id }),
      );
    applyEnding(control, ending);
  }
}

function applyEnding(control: Control, ending: ChildEnding): void {
  const news = control.children[ending.id]?.news;
  if (news) applyNews(control, { ...news, ...ending, requests: [], starved: false, following: false });
}

async function launchChild(control: Control, child: Child, launch: Launch): Promise<void> {
  const { id } = child.news;
  const directive = directiveFor(control, child);
  const parent: Parent = {
    id: control.ref.id,
    root: control.parent?.root ?? control.ref.id,
    lineage: [...control.ref.ancestors, control.ref.uuid],
    tag: `${control.parent?.tag ?? ''}.${child.ordinal}`,
    unit: control.profile.unit ?? control.parent?.unit,
    directive,
  };
  const failure = await start(id, { ...launch, parent });
  child.told = JSON.stringify(directive);
  if (failure) applyEnding(control, { id, state: 'failed', result: { text: failure } });
}

/** Returns why the child could not start, if it could not. An earlier run under its id may still be closing. */
async function start(id: string, launch: ChildLaunch): Promise<string | undefined> {
  for (let tries = 1; tries <= START_TRIES; tries++) {
    try {
      await startChild('session', {
        workflowId: id,
        args: [launch],
        parentClosePolicy: ParentClosePolicy.ABANDON,
        cancellationType: ChildWorkflowCancellationType.ABANDON,
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        staticSummary: oneLine(launch.task, TEXT_LIMITS.summary),
      });
      return undefined;
    } catch (error) {
      if (!(error instanceof TemporalFailure)) throw error;
      await sleep(100 * tries, { summary: `the earlier run of ${id}` });
    }
  }
  return `It could not start, because another workflow has the id ${id}.`;
}

function directiveFor(control: Control, child: Child): Directive {
  return {
    paused: isPaused(control) || isOutOfTime(control),
    stopping: child.stop || control.stopping !== undefined,
    shared: control.parent?.directive.shared ?? control.budget,
    grants: control.grants,
    slot: child.slot,
    isOutdated: child.isOutdated,
    restoredAt: control.restoredAt,
    pieces: control.following?.division?.opened,
  };
}

/** Minutes are not in the ledger, so children cannot see that they have run out. They are paused instead. */
function isOutOfTime(control: Control): boolean {
  return reached(control.budget, used(control)).includes('minutes');
}

function firstNews({ spending }: Control, id: string, { resume }: Launch): News {
  const activeMs = (resume?.record?.status.minutes ?? 0) * 60_000;
  const { shared } = spending;
  const quiet = { requests: [], starved: false, grants: [], pullRequest: resume?.record?.following?.pull };
  return { id, revision: 0, state: 'running', shared, activeMs, ...quiet };
}

function logRequests(control: Control, earlier: News, later: News): void {
  const has = (news: News, id: string): boolean => news.requests.some((request) => request.id === id);
  for (const { id } of earlier.requests)
    if (!has(later, id)) emit(control, { type: 'request-closed', request: id });
  for (const request of later.requests)
    if (!has(earlier, request.id)) emit(control, { type: 'request', request });
}
