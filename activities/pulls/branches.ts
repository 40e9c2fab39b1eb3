// The activities that move commits between the repository and its remote.
import { plural } from '../../workflows/protocol/text.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { BelayError } from '../system/errors.ts';
import { readTip } from '../workspace/branch.ts';
import { changedFiles } from '../workspace/changes.ts';
import { uncommittedIn } from '../workspace/create.ts';
import { database, git } from '../workspace/git.ts';
import { branchName, somePaths } from '../workspace/names.ts';
import { isAncestor, mergeCommits } from '../workspace/objects.ts';
import { onForge, orSetback } from './access.ts';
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
    const tip = await readTip(repo, id);
    if (number === undefined) {
      if ((await changedFiles(repo, input.base, tip)).length === 0) return { kind: 'empty' };
      if (input.below && (await forge.getPull(input.below)).state === 'merged') return { kind: 'unstack' };
      // Nothing is pushed that could not become a pull request.
      await forge.findPull(branchName(id));
      const remoteBase = await remote.fetchBase();
      const uncommitted = input.sharesUncommitted ? [] : await uncommittedIn(repo, input.base, remoteBase);
      if (uncommitted.length > 0) return { kind: 'uncommitted', paths: somePaths(uncommitted) };
      await warnOfUnpushed(work, input, remoteBase);
    } else {
      const { state } = await forge.getPull(number);
      if (state !== 'open') return { kind: 'over', state };
    }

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

export function fetchBranch(
  work: Work,
  { target, which, retarget }: InputOf<'fetchBranch'>,
): OutcomeOf<'fetchBranch'> {
  const { repo, id } = work.spec.workspace;
  return onForge(work, target, async (forge, site) => {
    const remote = new Remote(work, target, site);
    const tip = await readTip(repo, id);
    if (which === 'head') {
      const commit = await remote.fetchHead();
      await remote.noteBase();
      return { kind: 'fetched' as const, branch: branchName(id), commit, conflicts: false };
    }
    const branch = retarget ? (await forge.getPull(retarget.like)).base : target.base;
    if (retarget?.number && (await forge.getPull(retarget.number)).base !== branch)
      await forge.updatePull(retarget.number, { base: branch });
    const commit = await remote.fetchBase(branch);
    const { clean } = await mergeCommits(database(repo), tip, commit);
    return { kind: 'fetched' as const, branch, commit, conflicts: !clean };
  });
}
