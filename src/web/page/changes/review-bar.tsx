import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { wordingOf } from '../../../../workflows/protocol/choices.ts';
import { type Request, TEXT_LIMITS } from '../../../../workflows/protocol/status.ts';
import { plural, visible } from '../../../../workflows/protocol/text.ts';
import type { SessionStatus } from '../../../client/inspect.ts';
import { AnswerForm } from '../answer.tsx';
import { useSubmission } from '../hooks.ts';
import { Problem } from '../parts.tsx';
import { act } from '../server.ts';
import { CommentBox } from './comment-box.tsx';
import { type Comment, composeMessage, whyUnsendable } from './comments.ts';
import type { Comments } from './review-state.ts';
import { Icon, Sheet } from './parts.tsx';

interface Props {
  status: SessionStatus;
  review?: Request;
  /** Whether the page shows the files as they are now. */
  isCurrent: boolean;
  isOneUnit: boolean;
  comments: Comments;
  isOutdated: (comment: Comment) => boolean;
}

/** Stays at the foot of the window, with the buttons of an open review or the one that sends the comments. */
export function ReviewBar({
  status,
  review,
  isCurrent,
  isOneUnit,
  comments,
  isOutdated,
}: Props): VNode | null {
  const [isListOpen, setListOpen] = useState(false);
  const [sent, setSent] = useState(0);
  const { busy, error, run } = useSubmission();
  const written = comments.all.filter(({ text }) => text.trim());
  const count = plural(written.length, 'comment');
  const text = composeMessage(written, isOutdated);
  const limit = review ? TEXT_LIMITS.answer : TEXT_LIMITS.message;
  const obstacle =
    text.length > limit
      ? `The comments come to ${text.length} characters, and one message takes ${limit}. Shorten or delete some.`
      : !review && whyUnsendable(status);

  const onSent = (): void => comments.remove(written);

  async function send(): Promise<void> {
    await act(status.id, { type: 'send', text });
    onSent();
    setSent(written.length);
  }

  if (!review && written.length === 0 && sent === 0) return null;
  return (
    <section class="review-bar" aria-label="Review">
      <header>
        <p role="status">
          {review && <strong>{visible(review.summary)}</strong>}
          {!review && !text && `Sent ${plural(sent, 'comment')}.`}
          {review && isOneUnit && (
            <span class="quiet">Your answer is for all of them, not only this unit.</span>
          )}
          {review && text && (
            <span class="quiet">{wordingOf(review).deny} sends the comments to the agent.</span>
          )}
        </p>
        {written.length > 0 && (
          <button type="button" onClick={() => setListOpen(true)}>
            <Icon name="comment" /> {count}
          </button>
        )}
        {!review && text && !obstacle && (
          <button type="button" class="primary" disabled={busy} onClick={() => run(send)}>
            Send to the agent
          </button>
        )}
      </header>
      {review && (
        <AnswerForm key={review.id} request={review} isShown={isCurrent} withDenial={{ text, onSent }} />
      )}
      <Problem text={(text && obstacle) || error} />
      {isListOpen && (
        <Sheet title={count} onClose={() => setListOpen(false)}>
          <div class="comment-list">
            {comments.all.map((comment) => (
              <CommentBox
                key={comment.id}
                {...{ comment, comments }}
                isApart
                isOutdated={isOutdated(comment)}
              />
            ))}
          </div>
        </Sheet>
      )}
    </section>
  );
}
