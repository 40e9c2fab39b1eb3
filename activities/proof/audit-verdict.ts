// Reads what an auditor has said. Silence, or a reply that can be read in two ways, clears nothing.

import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { groupBy } from '../system/group-by.ts';

const RULING = /^[^\w\n]*(?:\d+[.)][^\w\n]*)?(CLEAR|KEEP)[^\w\n]{1,4}(\d+)\b[^\w\n]*(.*)$/gm;
const UNSAID = 'The auditor did not plainly clear it.';

/** For each of `count` findings, why it is not cleared, or undefined if it is. */
export function readObjections(reply: string, count: number): (string | undefined)[] {
  const rulings = groupBy(reply.matchAll(RULING), ([, , number]) => Number(number));
  const clearsAll = /^\W*pass\W*$/i.test(reply);
  return Array.from({ length: count }, (_, index) => {
    const own = rulings.get(index + 1) ?? [];
    const kept = own.find(([, word]) => word === 'KEEP');
    if (kept)
      return oneLine(
        `The auditor says: ${kept[3] || 'the task does not call for it.'}`,
        TEXT_LIMITS.summary * 2,
      );
    return clearsAll || own.length > 0 ? undefined : UNSAID;
  });
}

/** The first word if it is a verdict, in any case and markup; else a verdict in capitals, if only one kind occurs. */
export function readVerdict(text: string): boolean | undefined {
  const first = /^\W*(?:verdict\W*)?(pass|fail)(?:ed)?\b/i.exec(text)?.[1];
  const named = new Set(first ? [first.toUpperCase()] : text.match(/\b(?:PASS|FAIL)\b/g));
  return named.size === 1 ? named.has('PASS') : undefined;
}
