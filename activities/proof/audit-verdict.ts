// Reads what an auditor has said. Silence, or a reply that can be read in two ways, clears nothing.

import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';

const CLEARED = /^[^\w\n]*(?:\d+[.)][^\w\n]*)?CLEAR[^\w\n]{1,4}(\d+)\**(?: *[:–—-]| *$)/gm;
const KEPT = /\bKEEP[^\w\n]{1,4}(\d+)\b[^\w\n]*(.*)/g;
const UNSAID = 'The auditor did not plainly clear it.';

/** For each of `count` findings, why it is not cleared, or undefined if it is. */
export function readObjections(reply: string, count: number): (string | undefined)[] {
  const cleared = new Set([...reply.matchAll(CLEARED)].map(([, number]) => Number(number)));
  const kept = new Map([...reply.matchAll(KEPT)].map(([, number, why]) => [Number(number), why]));
  const clearsAll = /^\W*pass\W*$/i.test(reply);
  return Array.from({ length: count }, (_, index) => {
    if (!kept.has(index + 1)) return clearsAll || cleared.has(index + 1) ? undefined : UNSAID;
    const why = kept.get(index + 1) || 'the task does not call for it.';
    return oneLine(`The auditor says: ${why}`, TEXT_LIMITS.summary * 2);
  });
}

/** The first word if it is a verdict, in any case and markup; else a verdict in capitals, if only one kind occurs. */
export function readVerdict(text: string): boolean | undefined {
  const first = /^\W*(?:verdict\W*)?(pass|fail)(?:ed)?\b(?![/?])/i.exec(text)?.[1];
  const named = new Set(first ? [first.toUpperCase()] : text.match(/\b(?:PASS|FAIL)\b/g));
  if (named.size !== 1) return undefined;
  const isInDoubt = /(\bnot?|n't)\W+(\w+ )?PASS\b|\bFAIL\W*$/m.test(text);
  return named.has('FAIL') ? false : isInDoubt ? undefined : true;
}
