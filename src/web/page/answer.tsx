import type { VNode } from 'preact';
import { useEffect, useId, useState } from 'preact/hooks';
import { ALLOW_ALL_EDITS, ALWAYS_ALLOW, wordingOf } from '../../../workflows/protocol/choices.ts';
import type { Request } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import type { Action } from '../routes/actions.ts';
import { useSubmission } from './hooks.ts';
import { useDraft } from './kept.ts';
import { Problem, submitOnModEnter, submitting } from './parts.tsx';
import { act } from './server.ts';

/** A request that appears or moves under the pointer must not catch a click that was meant for something else. */
const ARMING_MS = 400;

interface Props {
  request: Request;
  /** Where it stands among the requests on the page. */
  place?: number;
  /** False while some of what is asked for cannot be seen. */
  isShown?: boolean;
  /** Text that goes with a denial, and what to do once it has gone. An approval would not bring it to the agent. */
  withDenial?: { text: string; onSent: () => void };
}

/** The buttons of a request, and its message. */
export function AnswerForm({ request, place = 0, isShown = true, withDenial }: Props): VNode {
  const { id, session, kind, remember = [], options = [] } = request;
  const draft = useDraft(`answer ${session} ${id}`);
  const [isAnswered, setAnswered] = useState(false);
  // A card grows when its content arrives, which moves the buttons too.
  const position = `${place} ${isShown}`;
  const [armedAt, arm] = useState<string>();
  const rulesId = useId();
  const { busy, error, run } = useSubmission();
  useEffect(() => void setTimeout(() => arm(position), ARMING_MS), [position]);

  const { allow, deny } = wordingOf(request);
  const message = draft.text.trim();
  const isQuestion = kind === 'question';
  const isUnarmed = armedAt !== position;
  const cannotAllow = isUnarmed || !isShown || (isQuestion && !message);
  const answer = { request: id, message: message || undefined };
  const send = (action: Action): void =>
    run(async () => {
      await draft.clearAfter(act(session, action));
      if (action.type === 'deny') withDenial?.onSent();
      setAnswered(true);
    });

  return (
    <form onSubmit={submitting(() => cannotAllow || send({ type: 'approve', ...answer }))}>
      <fieldset disabled={busy || isAnswered}>
        {options.map((option) => (
          <button
            type="button"
            disabled={isUnarmed}
            onClick={() => send({ type: 'approve', request: id, message: paragraphs(option, message) })}
          >
            {visible(option)}
          </button>
        ))}
        <textarea
          rows={1}
          aria-label="Message"
          placeholder={isQuestion ? 'Your answer' : 'A message for the agent (optional)'}
          {...draft.field}
          onKeyDown={isQuestion ? submitOnModEnter : undefined}
        />
        <button class="primary" disabled={cannotAllow}>
          {allow}
        </button>
        <button
          type="button"
          disabled={isUnarmed}
          onClick={() => send({ type: 'deny', request: id, message: paragraphs(message, withDenial?.text) })}
        >
          {deny}
        </button>
        {request.offersAllEdits && (
          <button
            type="button"
            disabled={cannotAllow}
            onClick={() => send({ type: 'approve', ...answer, allEdits: true })}
          >
            {ALLOW_ALL_EDITS}
          </button>
        )}
        {remember.length > 0 && (
          <p class="grant">
            <button
              type="button"
              disabled={cannotAllow}
              aria-describedby={rulesId}
              onClick={() => send({ type: 'approve', ...answer, remember: true })}
            >
              {ALWAYS_ALLOW}
            </button>
            <code id={rulesId} class="quiet">
              {visible(remember.join(', '))}
            </code>
          </p>
        )}
      </fieldset>
      <Problem text={error} />
    </form>
  );
}

function paragraphs(...parts: (string | undefined)[]): string | undefined {
  return parts.filter(Boolean).join('\n\n') || undefined;
}
