import { clip } from '../../workflows/protocol/text.ts';
import { defuse } from '../system/defuse.ts';

const CUT_NOTE = '\n\n_Cut to fit._';
/** What each other section keeps before the first, the proof, loses anything. */
const SHORTEST_SECTION = 300;

/** The sections as one text of at most `room` characters. The longest are cut, and the first only as a last resort. */
export function fitReport(sections: string[], room: number): string {
  const [proof = '', ...others] = sections;
  const lengthAt = (limit: number): number =>
    others.reduce((sum, { length }) => sum + Math.min(length, limit) + 2, 0);
  let limit = SHORTEST_SECTION;
  for (let step = 2 ** 16; step >= 1; step /= 2) {
    if (proof.length + lengthAt(limit + step) <= room) limit += step;
  }
  const first = cut(proof, Math.max(room - lengthAt(limit), SHORTEST_SECTION));
  return cut([first, ...others.map((section) => cut(section, limit))].join('\n\n'), room);
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  // One more for `defuse`, since the cut can make `#12` of `#12ab`.
  const room = limit - CUT_NOTE.length - 1;
  if (room < 1) return '';
  const kept = clip(text, room);
  const lineStart = kept.lastIndexOf('\n') + 1;
  const part = kept.slice(lineStart);
  // Half of a code span is no longer code, so what it holds would act as markup.
  const isDropped = part.length < SHORTEST_SECTION / 2 || part.includes('`');
  return (isDropped ? kept.slice(0, lineStart).trimEnd() : defuse(kept)) + CUT_NOTE;
}
