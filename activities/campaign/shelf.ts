import { runnerOf } from '../jobs/runner.ts';
import { recorded } from '../session/once.ts';
import { campaignOf } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { removeWorkspace } from '../workspace/workspace.ts';
import { slotWorkspace } from './brief.ts';

const SHELF = 'campaigns';

/** Checkpoints hold all the work, so the slots' files can go. */
export async function shelve(work: Work, { progress }: InputOf<'shelve'>): OutcomeOf<'shelve'> {
  const { home, spec, store, session } = work;
  await store.put(SHELF, session.uuid, { version: 1, progress });
  const slots = Array.from({ length: campaignOf(spec).parallel }, (_, index) =>
    slotWorkspace(work, index + 1),
  );
  await Promise.all([
    runnerOf(home, spec.workspace).shutdown(),
    ...slots.map((slot) =>
      runnerOf(home, slot)
        .remove()
        .then(() => removeWorkspace(slot)),
    ),
  ]);
  return {};
}

/** A campaign that was terminated after this has no state to go on from, and must not take up the old one. */
export async function unshelve(work: Work): OutcomeOf<'unshelve'> {
  const { store, session, key } = work;
  const shelved = await recorded(
    work,
    `${key}-read`,
    async () => (await store.get<{ progress: unknown }>(SHELF, session.uuid)) ?? {},
  );
  await store.delete(SHELF, session.uuid);
  return shelved;
}
