// The activities that move commits between the repository and its remote.
import type { PushObstacle } from '../../workflows/protocol/pulls.ts';
import { plural } from '../../workflows/protocol/text.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { BelayError } from '../system/errors.ts';
import { readTip } from '../workspace/branch.ts';
import { changedFiles } from '../workspace/changes.ts';
import { uncommittedIn } from '../workspace/create.ts';
import { database, git } from '../workspace/git.ts';
import { somePaths } from '../workspace/names.ts';
import { isAncestor, mergeCommits } from '../workspace/objects.ts';
import { onForge, orSetback } from './access.ts';
import type { Forge } from './forges/forge.ts';
import { Remote } from './remote.ts';
import { locateTarget } from './target.ts';

export function findTarget(work: Work, { options }: InputOf<'findTarget'>): OutcomeOf<'findTarget'> {
  return orSetback(work, async () => ({
    kind: 'found' as const,
    target: await locateTarget(work.spec.workspace.repo, await work.forges.settings(), options),
  }));
}

export function pushWork(work: Work, input: InputOf<'pushWork'>): OutcomeOf<'pushWork'> {
  const { target, seen, number } = input;
  const { repo, id } = work.spec.workspace;
  return onForge(work, target, async (forge, site): OutcomeOf<'pushWork'> => {
    const remote = new Remote(work, target, site);
    const moved = async (head: string): OutcomeOf<'pushWork'> => {
      await remote.noteBase();
      return { kind: 'moved', head };
    };
    const obstacle = await (number === undefined
      ? checkFirstPush(work, input, forge, remote)
      : checkStillOpen(forge, number));
    if (obstacle) return obstacle;

    const tip = await readTip(repo, id);
    const head = await remote.fetchHead();
    if (head === tip) return { kind: 'pushed', head };
    // Someone who has reset the branch does not want those commits back.
    const isReset =
      head && seen && head !== seen && head !== input.taken && (await isAncestor(repo, head, seen));
    if (head && (isReset || !(await isAncestor(repo, head, tip)))) return moved(head);
    const failure = await remote.push(tip);
    // An earlier attempt, or someone else, may have pushed in that moment.
    const now = failure ? await remote.fetchHead() : tip;
    if (now === tip) return { kind: 'pushed', head: tip };
    if (now && now !== head) return moved(now);
    throw failure ?? new BelayError('The push failed.');
  });
}

/** Nothing is pushed that could not become a pull request, or that the user may not mean to publish. */
async function checkFirstPush(
  work: Work,
  input: InputOf<'pushWork'>,
  forge: Forge,
  remote: Remote,
): Promise<PushObstacle | undefined> {
  const { repo, id } = work.spec.workspace;
  const { base, below, sharesUncommitted } = input;
  if ((await changedFiles(repo, base, await readTip(repo, id))).length === 0) return { kind: 'empty' };
  if (below && (await forge.getPull(below)).state === 'merged') return { kind: 'unstack' };
  await forge.checkAccess();
  const remoteBase = await remote.fetchBase();
  const uncommitted = sharesUncommitted ? [] : await uncommittedIn(repo, base, remoteBase);
  if (uncommitted.length > 0) return { kind: 'uncommitted', paths: somePaths(uncommitted) };
  await warnOfUnpushed(work, input, remoteBase);
  return undefined;
}

async function checkStillOpen(forge: Forge, number: number): Promise<PushObstacle | undefined> {
  const { state } = await forge.getPull(number);
  return state === 'open' ? undefined : { kind: 'over', state };
}

async function warnOfUnpushed(
  { spec, log }: Work,
  { base, target }: InputOf<'pushWork'>,
  remoteBase: string,
): Promise<void> {
  const count = Number(
    await git(database(spec.workspace.repo), ['rev-list', '--count', base, `^${remoteBase}`]),
  );
  if (count > 0)
    log.note(
      `The work builds on ${plural(count, 'commit')} that the remote's ${target.base} lacks, and the pull request includes that.`,
      'warning',
    );
}

export function fetchHead(work: Work, { target }: InputOf<'fetchHead'>): OutcomeOf<'fetchHead'> {
  return onForge(work, target, async (_, site) => {
    const remote = new Remote(work, target, site);
    const commit = await remote.fetchHead();
    await remote.noteBase();
    return { kind: 'fetched' as const, commit };
  });
}

export function tryBaseMerge(work: Work, { target }: InputOf<'tryBaseMerge'>): OutcomeOf<'tryBaseMerge'> {
  const { repo, id } = work.spec.workspace;
  return onForge(work, target, async (_, site) => {
    const commit = await new Remote(work, target, site).fetchBase();
    const { clean } = await mergeCommits(database(repo), await readTip(repo, id), commit);
    return { kind: 'tried' as const, commit, conflicts: !clean };
  });
}

export function retargetPull(
  work: Work,
  { target, number, below }: InputOf<'retargetPull'>,
): OutcomeOf<'retargetPull'> {
  return onForge(work, target, async (forge, site) => {
    const { base } = await forge.getPull(below);
    if (number && (await forge.getPull(number)).base !== base) await forge.updatePull(number, { base });
    const commit = await new Remote(work, { ...target, base }, site).fetchBase();
    return { kind: 'retargeted' as const, base, commit };
  });
}
