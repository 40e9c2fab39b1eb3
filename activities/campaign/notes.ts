// What the campaign itself adds to its notes.
import type { LandedChange } from '../../workflows/protocol/campaign.ts';
import { readableDiff } from '../proof/readable-diff.ts';
import { campaignOf } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { NOTE_LIMITS, putFirst, readNotes } from '../store/notes.ts';
import { ifDamaged } from '../store/store.ts';
import { PROPOSALS, type Proposal } from '../store/units.ts';
import { maskSecrets } from '../system/secrets.ts';

/** A planned campaign has a `list` only once it is approved, so the conventions of a refused proposal reach nobody. */
export async function noteConventions(
  { store, session, spec }: Work,
  list: string | undefined,
): Promise<void> {
  if (list === undefined || campaignOf(spec).list) return;
  const proposal = await store.get<Proposal>(PROPOSALS, session.uuid).catch(ifDamaged);
  if (proposal?.hash === list && proposal.conventions)
    await putFirst(store, session.uuid, 'conventions', proposal.conventions);
}

/** Offers a landed unit's change as the example. The first that shows changed lines, which units may read, is kept. */
export async function noteExample(work: Work, { name, base, commit }: LandedChange): Promise<void> {
  const { store, session } = work;
  if ((await readNotes(store, session.uuid)).example) return;
  const limit = NOTE_LIMITS.example;
  const { text, clipped } = await readableDiff(work, { base, checkpoint: commit }, { limit });
  if (!/^@@.*\n./m.test(text)) return;
  const diff = maskSecrets(text, work.secrets());
  await putFirst(store, session.uuid, 'example', { unit: name, diff, clipped });
}
