// Where verify runs. For a result that counts, that is a clean copy, with nothing in it that an agent has left.

import type { CheckOutcome } from '../../workflows/protocol/activities.ts';
import { setUpIfStale } from '../jobs/checks/setup.ts';
import { addRegistries, registriesOf } from '../jobs/dependencies/known.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import { operations } from '../jobs/runner.ts';
import { pathsToCopy, type Spec } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { sha256 } from '../system/hash.ts';
import { findProjects } from '../toolchains/projects.ts';
import { cleanCopyOf } from '../workspace/clean-copy.ts';
import { lockFilesFingerprint, type Repo } from '../workspace/index.ts';
import { treeFiles } from '../workspace/tree-files.ts';

/** A setup that may put what it makes from the code among the dependencies, where that cannot be seen. */
const BUILDS = /\b(generate|codegen|patch-package|mvnw? .*install|pip3? install( -[^e]\S*)* ["']?\.(?!\w))/;

/** Work in place is delivered as the checkout is, and a workspace of version 1 cannot stand in for a checkout. */
export function hasCleanCopy({ workspace }: Spec): boolean {
  return workspace.layout !== undefined;
}

/** Puts a commit's files and their dependencies in the clean copy. Returns the work as it is done there. */
export async function prepareCleanCopy(
  work: Work,
  commit: string,
): Promise<{ there: Work; setUp: CheckOutcome }> {
  const { spec } = work;
  // No agent works in a campaign's own workspace.
  const workspace = spec.campaign ? spec.workspace : cleanCopyOf(spec.workspace);
  const there = { ...work, spec: { ...spec, workspace } };
  const operate = operations(there);
  const inputs = await dependencyInputs(workspace.repo, commit);
  const { regenerate } = await operate('resetCopy', workspace, commit, { ...pathsToCopy(spec), inputs });
  if (!spec.campaign) await addRegistries(workspace, await registriesOf(spec.workspace));
  const setUp = await setUpIfStale(
    there,
    { checkpoint: commit },
    regenerate || BUILDS.test(spec.settings.setup ?? ''),
  );
  if (setUp.kind === 'passed') await operate('sealCopy', workspace, inputs);
  return { there, setUp };
}

/** Runs a check among the agent's own files. What it writes among those that count is undone: it is not their work. */
export async function inOwnFiles<T>(work: Work, checkpoint: string, run: () => Promise<T>): Promise<T> {
  const { workspace } = work.spec;
  const operate = operations(work);
  // In the user's checkout, a change made meanwhile may be theirs.
  const before = workspace.inPlace ? undefined : await operate('currentTree', workspace, checkpoint);
  const result = await run();
  if (before && !(await rebuildIfMissing(work, { checkpoint })))
    await operate('resetTree', workspace, before);
  return result;
}

export async function setup(work: Work, files: InputOf<'setup'>): OutcomeOf<'setup'> {
  const { spec } = work;
  await rebuildIfMissing(work, files);
  const outcome =
    spec.campaign && hasCleanCopy(spec)
      ? (await prepareCleanCopy(work, files.checkpoint)).setUp
      : await setUpIfStale(work, files);
  // An install that Belay chose is tried again before verify, and the agent may have fixed the cause by then.
  return outcome.kind === 'failed' && !spec.settings.setup ? { kind: 'passed' } : outcome;
}

async function dependencyInputs(repo: Repo, commit: string): Promise<string> {
  const [files, locks] = await Promise.all([treeFiles(repo, commit), lockFilesFingerprint(repo, commit)]);
  return sha256([locks, ...findProjects(files).map(({ fingerprint }) => fingerprint)].join());
}
