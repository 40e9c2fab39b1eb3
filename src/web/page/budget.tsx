import type { VNode } from 'preact';
import type { Limit } from '../../../workflows/protocol/budget.ts';
import { useSubmission } from './hooks.ts';
import { useDraft } from './kept.ts';
import { Problem, submitting } from './parts.tsx';
import { act } from './server.ts';

/** The least amount of each, which is also its step. */
const FIELDS: Record<Limit, { unit: string; step: number }> = {
  usd: { unit: 'dollars', step: 0.01 },
  tokens: { unit: 'tokens', step: 1 },
  steps: { unit: 'steps', step: 1 },
  minutes: { unit: 'minutes', step: 1 },
};

/** Sets a new total for one limit of the budget. */
export function BudgetForm({ id, limit }: { id: string; limit: Limit }): VNode {
  const { unit, step } = FIELDS[limit];
  const draft = useDraft(`budget ${id} ${limit}`);
  const { busy, error, run } = useSubmission();
  const set = (): void =>
    run(() => draft.clearAfter(act(id, { type: 'budget', budget: { [limit]: Number(draft.text) } })));
  const name = `New total in ${unit}`;
  return (
    <form class="composer budget" onSubmit={submitting(set)}>
      <input
        type="number"
        min={step}
        step={step}
        required
        aria-label={name}
        placeholder={name}
        {...draft.field}
      />
      <button disabled={busy}>Set</button>
      <Problem text={error} />
    </form>
  );
}
