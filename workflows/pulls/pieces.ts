// `--split`: each piece of a campaign's change is a child session, which checks it and follows its pull request.
import { isLiving, living, startChildSession, superviseUntil } from '../children/children.ts';
import type { Division, Following, Piece, Target } from '../protocol/pulls.ts';
import { hasEnded, type PullRequest, type Status } from '../protocol/status.ts';
import { plural } from '../protocol/text.ts';
import { withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { showing } from '../scheduling/waiting.ts';
import { hasOrders, note, type Child, type Control } from '../state/control.ts';
import { piecesOf } from '../state/following.ts';
import { arrange, nameOfSet } from './arrange.ts';
import { filesOf, findTarget } from './publish.ts';
import { unlessHeld } from './setbacks.ts';

/** One at a time, since each sets up a workspace and runs verify, and a stacked one needs the branch below it. */
export async function startPieces(
  control: Control,
  following: Following,
  status: () => Status,
): Promise<void> {
  const target = await findTarget(control, following);
  const files = filesOf(status());
  const { division, options } = following;
  if (!division || (division.files.checkpoint !== files.checkpoint && !division.pieces)) {
    const input = { ...files, target, split: options.split ?? 'dir' };
    const { parts, count } = await unlessHeld(perform(control, 'divideWork', 'divide the change', input));
    note(control, `The change has ${plural(count, 'part')}. Each is now tried alone on the base.`);
    following.division = { parts, count, files, verdicts: {} };
    return;
  }
  if (!division.pieces) return arrangePieces(control, division);

  const opening = living(control).find(({ news }) => !news.pullRequest && !hasEnded(news.state));
  const next = division.pieces.find(({ isStarted }) => !isStarted);
  if (opening) {
    const isOpen = (): boolean => hasEnded(opening.news.state) || opening.news.pullRequest !== undefined;
    await showing(control, { what: `waiting for ${opening.news.id}` }, superviseUntil(control, isOpen));
  } else if (next) await startPiece(control, following, target, division, next);
  else {
    if (division.files.checkpoint !== files.checkpoint)
      note(control, 'The pieces lack what the campaign has done since it was split.', 'warning');
    division.opened = piecesOf(control).flatMap(({ news }) => news.pullRequest?.number ?? []);
    following.stage = 'watching';
  }
}

export async function watchPieces(control: Control, following: Following): Promise<void> {
  const isOver = (): boolean => living(control).length === 0;
  if (!isOver()) return superviseUntil(control, () => isOver() || hasOrders(control));
  withdraw(control);
  following.stage = 'over';
  note(control, 'No piece is followed any longer.');
}

async function arrangePieces(control: Control, division: Division): Promise<void> {
  const { grants, profile } = control;
  const next = arrange(division);
  if ('pieces' in next) return void Object.assign(division, { pieces: next.pieces, verdicts: {} });
  const name = nameOfSet(next.toVerify);
  if (!profile.verify) return void (division.verdicts[name] = true);

  const what = `${plural(next.toVerify.length, 'part')} of ${division.count}`;
  const input = { parts: division.parts, files: division.files, chosen: next.toVerify };
  const { base, checkpoint } = await perform(control, 'assembleParts', `put ${what} on the base`, input, {
    subject: name,
  });
  const trial = { base, checkpoint, grants, baseline: false };
  const { kind } = await perform(control, 'verify', `verify ${what}: ${profile.verify}`, trial, {
    subject: name,
  });
  if (kind !== 'halted') division.verdicts[name] = kind === 'passed';
}

async function startPiece(
  control: Control,
  { options }: Following,
  target: Target,
  { parts, files, pieces = [] }: Division,
  piece: Piece,
): Promise<void> {
  const childOf = (one?: Piece): Child | undefined => one?.session && control.children[one.session.id];
  const pullsBelow = ({ on }: Piece): (PullRequest | undefined)[] => {
    const lower = on === undefined ? undefined : pieces[on];
    return lower ? [childOf(lower)?.news.pullRequest, ...pullsBelow(lower)] : [];
  };
  const [child, index] = [childOf(piece), pieces.indexOf(piece)];
  const isSettled = child && (isLiving(child) || (child.news.pullRequest?.state ?? 'open') !== 'open');
  const isBaseless = pullsBelow(piece).includes(undefined);
  if (isBaseless)
    note(control, `Piece ${index + 1} gets no pull request, since one that it needs has none.`, 'warning');
  if (isSettled || isBaseless) return void (piece.isStarted = true);

  if (!piece.session) {
    const ordinal = ++control.counters.children;
    const number = Object.keys(control.children).length + 1;
    piece.session = { id: `${control.ref.id}.piece-${number}`, ordinal };
  }
  const below = pullsBelow(piece).flatMap((pull) =>
    pull ? { number: pull.number, branch: pull.branch } : [],
  );
  const input = { parts, files, pieces, index, target, below, draft: options.draft };
  const { launch } = await perform(control, 'briefPiece', `brief piece ${index + 1}`, input, {
    subject: index,
  });
  piece.isStarted = true;
  await startChildSession(control, piece.session, launch);
}
