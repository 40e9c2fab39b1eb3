import type { VNode } from 'preact';
import { type Proof, describeProof } from '../../../workflows/protocol/proof.ts';
import { WithCode } from './parts.tsx';

const NO_PROOF = { text: 'The files as they are now have not passed the checks.', isWarning: true };

export function ProofLines({ proof }: { proof?: Proof }): VNode {
  return (
    <ul class="marked">
      {(proof ? describeProof(proof) : [NO_PROOF]).map(({ text, isWarning }) => (
        <li class={text.startsWith('- ') ? 'within' : undefined}>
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
