import type { VNode } from 'preact';
import { type Proof, type ProofLine, describeProof } from '../../../workflows/protocol/proof.ts';
import { WithCode } from './parts.tsx';

const NO_PROOF = { text: 'The files as they are now have not passed the checks.', isWarning: true };

export function ProofLines({ proof }: { proof?: Proof }): VNode {
  return (
    <ul class="marked">
      {(proof ? linesOf(proof) : [NO_PROOF]).map(({ text, isWarning }) => (
        <li class={isWithin(text) ? 'within' : undefined}>
          <span class={isWarning ? 'warning' : 'good'} role="img" aria-label={isWarning ? 'warning' : 'fine'}>
            {isWarning ? '!' : '✓'}
          </span>
          <span>
            <WithCode text={text.replace(/^- /, '')} />
          </span>
        </li>
      ))}
    </ul>
  );
}

/** The count of findings gets no tick while one of them is not cleared. */
function linesOf(proof: Proof): ProofLine[] {
  const lines = describeProof(proof);
  const heading = lines.findIndex(({ text }) => isWithin(text)) - 1;
  const isWarning = lines.some((line) => isWithin(line.text) && line.isWarning);
  return lines.map((line, at) => (at === heading ? { ...line, isWarning } : line));
}

function isWithin(text: string): boolean {
  return text.startsWith('- ');
}
