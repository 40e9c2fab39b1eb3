import { uuid4 } from '@temporalio/workflow';
import type { PullOptions } from '../protocol/options.ts';
import { pullLacking, type Following } from '../protocol/pulls.ts';
import { isFinal, type PullRequest, type Status } from '../protocol/status.ts';
import type { Child, Control } from './control.ts';

const due = () => ({ stage: 'due', nextAt: 0, changedAt: Date.now(), setbacks: 0 }) as const;

/** A closed pull request may be reopened, so what was pushed and answered is not forgotten. */
export function newFollowing(options: PullOptions, earlier?: Following): Following {
  return { options, mark: uuid4(), answered: earlier?.answered ?? [], head: earlier?.head, ...due() };
}

/** What is open is taken up again as it is. Otherwise the next pull request is a new one. */
export function askForPull(control: Control, options: PullOptions): Following {
  const { following } = control;
  const isUnderWay = piecesOf(control).some(({ news }) => !isFinal(news));
  if (!following || !(isUnderWay || openPull(control)))
    return (control.following = newFollowing(options, following));
  for (const piece of following.division?.pieces ?? []) piece.isStarted = false;
  return Object.assign(following, due(), { merging: undefined, triedMerge: undefined });
}

export function takePullOrder(control: Control): void {
  if (control.orders.pr) askForPull(control, control.orders.pr);
  delete control.orders.pr;
}

/** Why a pull request cannot be asked for, if it cannot. None may repeat what is open or merged. */
export function pullProblem(
  control: Control,
  options: PullOptions,
  now: Pick<Status, 'base' | 'checkpoint' | 'proof'>,
): string | undefined {
  const { profile, parent, following, ref } = control;
  if (parent) return 'only its parent can open pull requests';
  if (options.split && profile.spec && !profile.campaign) return 'only a campaign can be split';
  const [open, divided] = [openPull(control), following?.division?.files];
  const present = { ...following?.target, ...following?.options };
  const other = (['split', 'remote', 'base', 'draft'] as const).find(
    (name) => options[name] && options[name] !== present[name],
  );
  if (open && other) return `#${open.number} is open already; close it first, or leave out --${other}`;
  if (open && divided && divided.checkpoint !== now.checkpoint)
    return `its work has changed since it was split, and #${open.number} is still open; merge or close the pieces first`;
  if (open) return undefined;
  if (following?.pull?.state === 'merged' && following.head === now.proof?.commit)
    return `its work has been merged in #${following.pull.number}`;
  const isPartlyMerged = piecesOf(control).some(({ news }) => news.pullRequest?.state === 'merged');
  return isPartlyMerged && divided?.base === now.base
    ? `pieces of it have been merged; pull the base branch and run \`belay sync ${ref.id}\` first, so that only the rest is left`
    : undefined;
}

/** The session is about to work again, so the forge will need what comes of that. */
export function expectUpdate({ following }: Pick<Control, 'following'>): void {
  if (following && following.stage !== 'over') Object.assign(following, { stage: 'due', nextAt: 0 });
}

/** A session that has failed or was stopped keeps what it knows, but follows nothing until it is done again. */
export function isFollowing({ following, ended, ending }: Control): boolean {
  return following !== undefined && following.stage !== 'over' && (!ended || ending?.state === 'done');
}

export function pullRequestsOf({ following, children }: Control): PullRequest[] {
  const ofPieces = Object.values(children).flatMap(({ news }) => news.pullRequest ?? []);
  return following?.pull ? [following.pull, ...ofPieces] : ofPieces;
}

/** What to say of finished work that came after the following had ended. */
export function describeUnpushed({ following, ended, ref }: Control, commit?: string): string | undefined {
  const pull = ended && pullLacking(following, commit);
  if (!pull) return undefined;
  const cure =
    pull.state === 'merged'
      ? `Pull the base branch, then \`belay sync\` and \`belay pr ${ref.id}\` open another`
      : `\`belay pr ${ref.id}\` pushes it`;
  return `The latest work is not in #${pull.number}. ${cure}.`;
}

/** Whether sessions of their own follow the pieces of this campaign's work. */
export function hasPieces(control: Control): boolean {
  return isFollowing(control) && control.following?.division?.pieces !== undefined;
}

/** The pull requests of the campaign's other pieces, if this session is a piece. */
export function otherPieces({ parent, following }: Control): number[] {
  return (parent?.directive.pieces ?? []).filter((number) => number !== following?.pull?.number);
}

/** Whether the body of this piece's pull request was written before the others had been opened. */
export function lacksLinks(control: Control): boolean {
  return otherPieces(control).some((number) => !control.following?.linked?.includes(number));
}

function openPull(control: Control): PullRequest | undefined {
  return pullRequestsOf(control).find(({ state }) => state === 'open');
}

export function piecesOf({ following, children }: Control): Child[] {
  return (following?.division?.pieces ?? []).flatMap(({ session }) => children[session?.id ?? ''] ?? []);
}
