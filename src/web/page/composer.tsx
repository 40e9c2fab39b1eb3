import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Status, hasEnded, isInPieces } from '../../../workflows/protocol/status.ts';
import { plural } from '../../../workflows/protocol/text.ts';
import { useSubmission } from './hooks.ts';
import { useDraft } from './kept.ts';
import { Problem, sessionLink, submitOnModEnter, submitting } from './parts.tsx';
import { act } from './server.ts';

/** A message to the agent or, where the session would refuse one, who to write to. */
export function Composer({ status }: { status: Status }): VNode {
  const { state, parent, unit } = status;
  if (isInPieces(status))
    return <p class="quiet">The work is in pieces. Write to the session of one of them.</p>;
  if (!parent || !hasEnded(state)) return <MessageForm status={status} />;
  return (
    <p class="quiet">
      This session has ended.{' '}
      <a href={sessionLink(parent)}>{unit ? 'Retry it from its campaign' : 'Write to its parent'}</a>
    </p>
  );
}

function MessageForm({ status }: { status: Status }): VNode {
  const { id, state, units, unread } = status;
  const draft = useDraft(`message ${id}`);
  const [interrupt, setInterrupt] = useState(false);
  const { busy, error, run } = useSubmission();
  const canInterrupt = !units && (state === 'running' || state === 'waiting');
  const send = (): void =>
    run(async () => {
      const text = draft.text.trim();
      await draft.clearAfter(act(id, { type: 'send', text, interrupt: interrupt && canInterrupt }));
      setInterrupt(false);
    });
  return (
    <form class="composer" onSubmit={submitting(() => draft.text.trim() && send())}>
      <textarea
        rows={1}
        required
        aria-label="Message to the agent"
        placeholder={hasEnded(state) ? 'Give it more to do' : 'Steer the agent'}
        {...draft.field}
        onKeyDown={submitOnModEnter}
      />
      {canInterrupt && (
        <label class="check">
          <input type="checkbox" checked={interrupt} onChange={() => setInterrupt(!interrupt)} /> Interrupt
        </label>
      )}
      <button disabled={busy}>Send</button>
      {unread !== undefined && (
        <p class="remark warning" role="status">
          The agent has yet to read {plural(unread, 'message')}. It will {whenRead(status)}.
        </p>
      )}
      <Problem text={error} />
    </form>
  );
}

function whenRead({ state }: Status): string {
  if (state === 'waiting') return 'once the open request is answered';
  return state === 'paused' ? 'once you resume' : 'at its next step';
}
