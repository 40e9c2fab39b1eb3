import { isGitUrl } from '../../../activities/workspace/url.ts';
import { formatBudget, formatSpend } from '../../../workflows/protocol/budget.ts';
import type { PlanItem } from '../../../workflows/protocol/effects.ts';
import { describeProof, type Proof } from '../../../workflows/protocol/proof.ts';
import { hasEnded, isInPieces, type State, type Status } from '../../../workflows/protocol/status.ts';
import { oneLine, plural } from '../../../workflows/protocol/text.ts';
import type { SessionStatus } from '../../client/inspect.ts';
import type { Unit } from '../../client/units.ts';
import type { Changes } from '../../client/work.ts';
import { belay, block, bold, cyan, dim, green, joined, red, table, yellow, type Text } from '../text.ts';
import { commandsView } from './commands.ts';
import { pullsView } from './pulls.ts';
import { answersView, requestView } from './request.ts';
import { ago, clock, span } from './time.ts';
import { ownUnitView, progressView, unitsView } from './units.ts';

const STATE_STYLES = {
  running: cyan,
  waiting: yellow,
  paused: yellow,
  done: green,
  failed: red,
  stopped: dim,
};
const PLAN_MARKS = { done: green('✓'), active: cyan('▸'), pending: dim('○') };

export function stateView(state: State): Text {
  return STATE_STYLES[state](state);
}

export function planView(plan: PlanItem[]): Text {
  const items = plan.map(({ status, text }) => ['  ', PLAN_MARKS[status], ' ', oneLine(text, 200)]);
  return joined(items, '\n');
}

export function planProgress(plan: PlanItem[]): string {
  return `${plan.filter(({ status }) => status === 'done').length} of ${plan.length} done`;
}

/** "bash: npm test", "rate limited, next try 14:05". */
export function doingView({ doing, until }: Pick<Status, 'doing' | 'until'>): string | undefined {
  if (!doing) return undefined;
  const what = oneLine(doing, 200);
  if (!until) return what;
  return `${what}, ${/^sleep/i.test(what) ? 'until' : 'next try'} ${clock(until)}`;
}

export function statusView(status: SessionStatus, changes?: Changes, unitRows: Unit[] = []): Text {
  const { id, state, plan, units, context, requests, result, notice, problem } = status;
  const facts: Record<string, Text> = {
    task: oneLine(status.task, 300),
    doing: doingView(status),
    parent: status.parent,
    'fork of': status.forkedFrom && `${status.forkedFrom.id}, at step ${status.forkedFrom.step}`,
    unread: status.unread && plural(status.unread, 'message'),
    unit: status.unit && ownUnitView(status.unit),
    repo: status.repo,
    branch: status.branch !== '' && [status.branch, changes && [dim(' · '), changesView(changes)]],
    base: baseView(status, changes),
    workspace: status.workspace || undefined,
    model: status.model !== '' && `${status.model}, in ${status.mode} mode`,
    progress: [
      `${plural(status.steps, 'step')} in ${span(status.minutes * 60_000)}, started ${ago(status.startedAt)}`,
      context && dim(` · context ${Math.round((100 * context.tokens) / context.limit)}% full`),
    ],
    spent: [formatSpend(status.spent), dim(` · budget ${formatBudget(status.budget)}`)],
    units: units && progressView(units, status),
    plan: plan.length > 0 && planProgress(plan),
  };
  const rows = Object.entries(facts).flatMap(([name, fact]) => (fact ? [[dim(name), fact]] : []));
  return joined(
    [
      joined(
        [
          [bold(id), '  ', problem ? red('stuck') : stateView(state)],
          status.proof && proofView(status.proof),
          table(rows),
          status.pullRequests && pullsView(status.pullRequests),
          plan.length > 0 && planView(plan),
          unitRows.length > 0 && unitsView(unitRows),
        ],
        '\n',
      ),
      commandsView(status.commands ?? [], { viewed: id }),
      problem && [red('✗ '), problem],
      result ? block(result) : undefined,
      notice && [yellow('! '), notice],
      ...(problem ? [] : requests).map((request) => [
        requestView(id, request),
        '\n',
        answersView(id, request),
      ]),
      nextView(status, changes),
    ],
    '\n\n',
  );
}

/** How a followed session ends: the branch, the diffstat, the cost and what to type next. */
export function endingView(status: Status, changes?: Changes, canContinue = true): Text {
  const { id, state, steps, minutes, spent, notice } = status;
  const took = `${plural(steps, 'step')} in ${span(minutes * 60_000)}`;
  const where = isInPlace(status) ? 'In your checkout' : status.branch;
  return joined(
    [
      [bold(id), '  ', stateView(state), dim(' · '), took, dim(' · '), formatSpend(spent)],
      status.proof && proofView(status.proof),
      status.units && progressView(status.units, status),
      status.unit && ownUnitView(status.unit),
      changes && [state === 'done' ? where : 'Unfinished work', ': ', changesView(changes)],
      status.pullRequests && pullsView(status.pullRequests),
      notice && [yellow('! '), notice],
      nextView(status, changes, canContinue),
    ],
    '\n',
  );
}

function proofView(proof: Proof): Text {
  const lines = describeProof(proof).map(({ text, isWarning, tip }) => [
    isWarning ? yellow('! ') : green('✓ '),
    oneLine(text, Infinity),
    tip && ` ${tip}`,
  ]);
  return joined(lines, '\n');
}

function changesView({ files, insertions, deletions }: Changes): Text {
  if (files === 0) return 'no files changed';
  return [`${plural(files, 'file')} changed, `, green(`+${insertions}`), ' ', red(`-${deletions}`)];
}

function baseView({ id }: Status, changes?: Changes): Text {
  if (!changes?.baseMoved) return undefined;
  return [`${changes.baseBranch} has gained ${plural(changes.baseMoved, 'commit')}: `, belay('sync', id)];
}

function nextView(status: Status, changes?: Changes, canContinue = true): Text {
  const { id, state } = status;
  if (status.parent) return undefined;
  const changed = Boolean(changes?.files);
  const isOffered = state === 'done' && changed && !status.pullRequests;
  const isMergedHere = !isGitUrl(status.repo);
  const steps: Record<string, Text> = {
    'Go on': state === 'paused' && belay('resume', id),
    'See it': hasEnded(state) && changed && belay('diff', id),
    'Take it': isOffered && !isInPlace(status) && isMergedHere && belay('merge', id),
    [`${isMergedHere ? 'Or open' : 'Open'} a pull request`]:
      isOffered && !isInPlace(status) && belay('pr', id),
    'Stop following': state === 'done' && status.following && belay('stop', id),
    Continue: canContinue && hasEnded(state) && !isInPieces(status) && changes && [belay('send', id), ' "…"'],
  };
  const rows = Object.entries(steps).flatMap(([label, command]) => (command ? [[dim(label), command]] : []));
  return rows.length > 0 && table(rows);
}

function isInPlace({ workspace, repo }: Status): boolean {
  return workspace === repo;
}
