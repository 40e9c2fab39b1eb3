// Retrying and skipping units.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../../workflows/protocol/text.ts';
import { canRetry, canSkip } from '../../../client/unit-choices.ts';
import type { Unit } from '../../../client/unit-log.ts';
import type { ChoiceBody } from '../../routes/campaigns.ts';
import type { Ordered } from '../../routes/request.ts';
import { useSubmission } from '../hooks.ts';
import { useDraft } from '../kept.ts';
import { Problem, submitOnModEnter, submitting } from '../parts.tsx';
import { post, sessionPath } from '../server.ts';

interface Props {
  /** The campaign's. */
  id: string;
  units: Unit[];
  /** Tells this form's draft from those of the others on the page. */
  topic: string;
  onAccepted?: () => void;
}

/** Each button counts, and acts on, only those of the units that the campaign would accept. */
export function OrderForm({ id, units, topic, onAccepted }: Props): VNode | null {
  const advice = useDraft(`advice ${id} ${topic}`);
  const [isQueued, setQueued] = useState(false);
  const { busy, error, run } = useSubmission();
  const [retriable, skippable] = [units.filter(canRetry), units.filter(canSkip)];
  if (retriable.length + skippable.length === 0) return null;

  async function order(verb: 'retry' | 'skip', chosen: Unit[], message?: string): Promise<void> {
    const body: ChoiceBody = { units: chosen.map(({ name }) => name), message };
    const { outcome } = await post<Ordered>(`${sessionPath(id)}/${verb}`, body);
    setQueued(outcome === 'queued');
    if (outcome === 'accepted') onAccepted?.();
  }

  function retry(): void {
    // "Select all" easily takes in thousands, and each would be paid for again.
    const landed = retriable.filter(({ state }) => state === 'landed').length;
    if (landed > 1 && !confirm(`${landed} of these units have landed already. Do them again?`)) return;
    run(() => advice.clearAfter(order('retry', retriable, advice.text.trim() || undefined)));
  }

  return (
    <form class="orders" onSubmit={submitting(retry)}>
      {retriable.length > 0 && (
        <>
          <textarea
            rows={1}
            aria-label="Advice"
            placeholder="Advice for the next try (optional)"
            {...advice.field}
            onKeyDown={submitOnModEnter}
          />
          <button disabled={busy}>Retry {plural(retriable.length, 'unit')}</button>
        </>
      )}
      {skippable.length > 0 && (
        <button type="button" disabled={busy} onClick={() => run(() => order('skip', skippable))}>
          Skip {plural(skippable.length, 'unit')}
        </button>
      )}
      {isQueued && (
        <p class="quiet" role="status">
          Queued. The campaign acts on it after the landing in hand.
        </p>
      )}
      <Problem text={error} />
    </form>
  );
}
