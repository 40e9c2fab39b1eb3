import type { EarlierAnswer, Reply } from '../../workflows/protocol/activities.ts';
import { GIVING_UP } from '../../workflows/protocol/proof.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import type { Work } from '../session/work.ts';
import { readResult, storeResult } from '../store/transcript/results.ts';

const GIVES_UP = new RegExp(`^\\W*${GIVING_UP.slice(0, -1)}\\b`, 'i');

/** Stores a reply that has no calls. If the checks have sent an earlier one back, its report and caveats are kept. */
export async function readAnswer(
  work: Work,
  reply: string,
  { checkpoint, earlier }: { checkpoint: string; earlier?: EarlierAnswer },
): Promise<Reply> {
  const givesUp = GIVES_UP.test(reply) || undefined;
  const first = earlier && !givesUp ? (await readResult(work.store, earlier.stored)).text : '';
  const { text, stored } = await storeResult(work, {
    text: joinAnswers(first, reply, earlier?.checkpoint !== checkpoint),
  });
  return { kind: 'answer', text: clip(text, TEXT_LIMITS.result), stored, givesUp };
}

/** Only a report that is as full, and is of other files, replaces the first. */
export function joinAnswers(first: string, reply: string, haveFilesChanged: boolean): string {
  if (reply.includes(first) || (haveFilesChanged && reply.length >= first.length)) return reply;
  return first.endsWith(reply) ? first : `${first.trimEnd()}\n\nAfter Belay's checks: ${reply}`;
}
