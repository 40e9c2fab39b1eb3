import { rootOf } from '../../activities/store/ledger.ts';
import { readAdvice, readNotes, type Notes } from '../../activities/store/notes.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Context } from './context.ts';
import { knownRecord } from './watch.ts';

export interface CampaignNotes extends Omit<Notes, 'advice'> {
  /** What people have told the campaign, oldest first. */
  messages: string[];
}

/** The notes of a campaign, by its own id or by that of one of its units. */
export async function notes(context: Context, id: string): Promise<CampaignNotes> {
  const { ref, profile } = await knownRecord(context, id);
  if (!profile.campaign && profile.kind !== 'unit')
    throw new UsageError(
      `${id} is not a campaign, so it has no notes. \`belay memory\` lists what sessions remember.`,
    );
  const { advice, ...rest } = await readNotes(context.store, rootOf(ref));
  return { ...rest, messages: await readAdvice(context.store, advice?.hash) };
}
