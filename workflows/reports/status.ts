import type { UnitState } from '../protocol/campaign.ts';
import type { SessionRecord } from '../protocol/session.ts';
import { hasEnded, type State, type Status } from '../protocol/status.ts';
import { VERSION } from '../protocol/version.ts';
import { openRequests } from '../requests/requests.ts';
import { hasOrders, isPaused, type Control } from '../state/control.ts';
import { describeUnpushed, isFollowing, pullRequestsOf } from '../state/following.ts';

/** The part of a status that a session and a campaign each work out for themselves. */
export type Progress = Pick<
  Status,
  'steps' | 'mode' | 'plan' | 'context' | 'base' | 'checkpoint' | 'notice' | 'proof' | 'units' | 'secondsLeft'
> &
  Partial<Pick<Status, 'model'>>;

/** As far as a unit can know. Once its session has ended, its campaign decides, and writes that to its record. */
const UNIT_STATES: Record<State, UnitState> = {
  running: 'running',
  paused: 'running',
  waiting: 'waiting',
  done: 'landing',
  failed: 'pending',
  stopped: 'pending',
};

export function stateOf(control: Control): State {
  const isBusy = (): boolean =>
    hasOrders(control) ||
    isPaused(control) ||
    openRequests(control).length > 0 ||
    Object.values(control.children).some(({ news }) => !hasEnded(news.state));
  if (control.ending && control.ended && !(isFollowing(control) && isBusy())) return control.ending.state;
  if (control.stopping !== undefined) return 'running';
  if (isPaused(control)) return 'paused';
  return openRequests(control).length > 0 ? 'waiting' : 'running';
}

export function statusOf(control: Control, progress: Progress): Status {
  const { ref, profile, spending, backoff, ending, ended } = control;
  const doing = backoff ? { what: backoff.reason, until: backoff.until } : control.doing;
  const state = stateOf(control);
  const pullRequests = pullRequestsOf(control);
  return {
    id: ref.id,
    state,
    task: profile.task,
    branch: profile.branch,
    workspace: profile.workspace,
    spent: {
      usd: profile.priced && !spending.own.unpriced ? spending.own.usd : null,
      tokens: spending.own.tokens,
    },
    budget: control.budget,
    requests: control.stopping === undefined ? openRequests(control) : [],
    result: ending && ended ? ending.result : null,
    ...progress,
    notice: progress.notice ?? describeUnpushed(control, progress.proof?.commit),
    unit: profile.unit === undefined ? undefined : { name: profile.unit, state: UNIT_STATES[state] },
    pullRequests: pullRequests.length > 0 ? pullRequests : undefined,
    following: isFollowing(control) || undefined,
    repo: profile.repo,
    model: progress.model ?? profile.model,
    exitOnRequest: profile.exitOnRequest,
    doing: doing?.what,
    until: doing?.until === undefined ? undefined : new Date(doing.until).toISOString(),
    minutes: control.activeMs / 60_000,
    unread: control.orders.messages.length || undefined,
    parent: control.parent?.id,
    forkedFrom: profile.forkedFrom,
    host: control.host?.name,
    startedAt: control.startedAt,
    updatedAt: new Date().toISOString(),
  };
}

export function recordOf(control: Control, progress: Progress): SessionRecord {
  const { ref, profile, spending, grants, counters, following } = control;
  return {
    version: VERSION,
    ref,
    profile,
    status: statusOf(control, progress),
    spent: spending.own,
    grants,
    counters: { ...counters },
    following,
  };
}
