import type { Declined, Files } from '../../workflows/protocol/activities.ts';
import { positionOf } from '../../workflows/protocol/session.ts';
import { pathsToCopy } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { readSteps } from '../store/sessions.ts';
import { BelayError } from '../system/errors.ts';
import { readMark } from '../workspace/checkpoint-store.ts';
import { endJobs } from './background.ts';
import { setUpIfStale } from './checks/setup.ts';
import { rebuildIfMissing, rebuildQuietly } from './rebuild.ts';
import { operations, runnerOf } from './runner.ts';

// The activities that make a session's workspace and move it through time.

export function prepare(work: Work, input: InputOf<'prepare'>): OutcomeOf<'prepare'> {
  const { workspace, settings, kind, role, notes } = work.spec;
  const from = input.from ?? work.spec.from;
  return declining(async () => {
    if (from && (await readMark(workspace, 'start'))) {
      // If the slot's last unit was terminated, its command still runs, and all else would wait behind it.
      if (kind === 'unit') await runnerOf(work.home, workspace).killAll();
      await (kind === 'unit' ? rebuildQuietly : rebuildIfMissing)(work, from);
      // A slot still holds the files of the unit that had it last.
      if (kind === 'unit') await operations(work)('restore', workspace, from.checkpoint);
      if (kind !== 'subagent' || role?.readOnly || input.from) return { kind: 'ready', ...from };
      // Earlier calls of the parent's reply may have changed files, and those are not the subagent's to undo.
      const start = await operations(work)('takeCheckpoint', workspace, from.checkpoint, 'Before a subagent');
      for (const text of start.notes) work.log.note(text, 'warning');
      return { kind: 'ready', base: from.base, checkpoint: start.checkpoint };
    }
    const options = {
      ...pathsToCopy(work.spec),
      dirty: settings.dirty,
      from: from?.checkpoint,
      branch: kind === 'root',
    };
    const { base, checkpoint, ...created } = await operations(work)('createWorkspace', workspace, options);
    for (const text of [...notes, ...created.notes]) work.log.note(text);
    return { kind: 'ready', base, checkpoint };
  });
}

export async function checkpoint(work: Work, input: InputOf<'checkpoint'>): OutcomeOf<'checkpoint'> {
  const { step } = input;
  const rebuilt = await rebuildIfMissing(work, input);
  const taken = await operations(work)(
    'takeCheckpoint',
    work.spec.workspace,
    input.checkpoint,
    `Step ${step}`,
  );
  if (taken.changed) work.log.add({ type: 'checkpoint', step, checkpoint: taken.checkpoint });
  for (const text of taken.notes) work.log.note(text, 'warning');
  return { checkpoint: taken.checkpoint, notes: [...(rebuilt ? [rebuilt] : []), ...taken.notes] };
}

export function rewind(work: Work, input: InputOf<'rewind'>): OutcomeOf<'rewind'> {
  return declining(async () => {
    const record = (await readSteps(work.store, work.session.uuid)).find(({ step }) => step === input.step);
    if (!record)
      throw new BelayError(`step ${input.step} has no record. \`belay checkpoints\` lists those that do.`);
    if (record.takenIn !== input.takenIn)
      throw new BelayError(
        `it would undo commits that others have added to the branch since step ${input.step}. \`belay fork\` starts from there on a new branch.`,
      );
    if (input.isPushed && record.base !== input.base)
      throw new BelayError(
        'it would undo a sync that the pull request has already. `belay fork` starts from there on a new branch.',
      );
    const position = positionOf(record);
    await rebuildIfMissing(work, input);
    await endJobs(work);
    await operations(work)('restore', work.spec.workspace, position.checkpoint);
    await setUpIfStale(work, position);
    return { kind: 'rewound', position };
  });
}

export function sync(work: Work, input: InputOf<'sync'>): OutcomeOf<'sync'> {
  const { workspace } = work.spec;
  const operate = operations(work);
  return declining(async () => {
    await rebuildIfMissing(work, input);
    await fetchBase(work);
    const before = await operate('takeCheckpoint', workspace, input.checkpoint, 'Before a sync');
    const { checkpoint, base, ...conflicts } = await operate(
      'syncWorkspace',
      workspace,
      before.checkpoint,
      input.ref,
    );
    if (checkpoint === before.checkpoint) return { kind: 'current' };
    const files: Files = { base, checkpoint };
    await setUpIfStale(work, files);
    return { kind: 'synced', ...files, ...conflicts };
  });
}

/** A repository that is named by its URL gains new commits only when they are fetched. */
export async function fetchBase({ home, spec }: Work): Promise<void> {
  const { origin } = spec.workspace.repo;
  if (!origin) return;
  const { openMirror, refreshMirror } = await import('../workspace/mirror.ts');
  await refreshMirror(await openMirror(home, origin));
}

export async function release(work: Work, { child }: InputOf<'release'>): OutcomeOf<'release'> {
  await (child ? runnerOf(work.home, work.spec.workspace).killAll(child) : endJobs(work));
  return {};
}

/** An error that is worded for a person would come again on a retry, so it is an answer. */
export async function declining<T>(attempt: () => Promise<T>): Promise<T | Declined> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof BelayError) return { kind: 'declined', reason: error.message };
    throw error;
  }
}
