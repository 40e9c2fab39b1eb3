import type { VNode } from 'preact';
import { visible } from '../../../../workflows/protocol/text.ts';
import { submitOnModEnter, submitting } from '../parts.tsx';
import { type Comment, nameLine } from './comments.ts';
import { showPath } from './files.ts';
import type { Comments } from './review-state.ts';

interface Props {
  comment: Comment;
  comments: Comments;
  /** Away from its line, a comment says where it belongs. */
  isApart?: boolean;
  isOutdated?: boolean;
  /** Where the focus goes when the comment is deleted. */
  findOrigin?: () => HTMLElement | null | undefined;
}

export function CommentBox({ comment, comments, isApart, isOutdated, findOrigin }: Props): VNode {
  const { id, path, quote, text, isEditing } = comment;
  const name = `Comment on ${nameLine(comment)}`;

  function remove(): void {
    findOrigin?.()?.focus();
    comments.remove([comment]);
  }

  function toggle(form: HTMLFormElement): void {
    if (isEditing && text.trim() === '') return remove();
    comments.update(id, { isEditing: !isEditing });
    focusAfterRender(() => form.querySelector(isEditing ? 'button' : 'textarea'));
  }

  function handleKey(event: KeyboardEvent): void {
    if (event.key !== 'Escape') return submitOnModEnter(event);
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  }

  return (
    <form class="line-comment" aria-label={name} data-comment={id} onSubmit={submitting(toggle)}>
      <header>
        <span>
          {isApart ? `${showPath(path)}, ${nameLine(comment)}` : name}
          {isOutdated && <span class="warning"> · the file has changed since</span>}
        </span>
        <button class={isEditing ? 'primary' : 'bare'}>{isEditing ? 'Save' : 'Edit'}</button>
        <button type="button" class="bare" onClick={remove}>
          Delete
        </button>
      </header>
      {isApart && <pre>{visible(quote)}</pre>}
      {isEditing ? (
        <textarea
          aria-label="Comment"
          placeholder="What should the agent change?"
          value={text}
          onInput={({ currentTarget }) => comments.update(id, { text: currentTarget.value })}
          onKeyDown={handleKey}
        />
      ) : (
        <p>{text}</p>
      )}
    </form>
  );
}

/** Preact renders in a microtask, which a change of state has queued before this one. */
export function focusAfterRender(find: () => HTMLElement | null | undefined): void {
  queueMicrotask(() => {
    const element = find();
    element?.focus();
    // Focus alone would leave it where a sticky bar covers it.
    element?.scrollIntoView({ block: 'nearest' });
  });
}
