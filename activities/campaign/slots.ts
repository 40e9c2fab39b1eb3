// A campaign's slots: the workspaces in which its units take turns.
import { runnerOf } from '../jobs/runner.ts';
import { readSpec, saveSpec, type Spec } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { removeWorkspace, workspaceFor, type Workspace } from '../workspace/workspace.ts';

export async function moveUnit(work: Work, { spec, slot }: InputOf<'moveUnit'>): OutcomeOf<'moveUnit'> {
  const profile = await saveSpec(work.store, inSlot(work, await readSpec(work.store, spec), slot));
  return { spec: profile.spec, workspace: profile.workspace };
}

/** Checkpoints hold all the work, so the slots' files can go. */
export async function freeSlots(work: Work, { slots: count }: InputOf<'freeSlots'>): OutcomeOf<'freeSlots'> {
  const { home, spec } = work;
  const slots = Array.from({ length: count }, (_, index) => slotWorkspace(work, index + 1));
  await Promise.all([
    runnerOf(home, spec.workspace).shutdown(),
    ...slots.map(async (slot) => {
      await runnerOf(home, slot).remove();
      await removeWorkspace(slot);
    }),
  ]);
  return {};
}

function slotWorkspace({ home, spec }: Pick<Work, 'home' | 'spec'>, slot: number): Workspace {
  return workspaceFor(home, { ...spec.workspace, name: `${spec.workspace.name}-slot-${slot}` });
}

export function inSlot(work: Work, unit: Spec, slot: number): Spec {
  return {
    ...unit,
    workspace: slotWorkspace(work, slot),
    variables: { ...unit.variables, BELAY_SLOT: String(slot) },
  };
}
