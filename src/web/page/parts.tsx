// Small pieces that several pages share.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { visible } from '../../../workflows/protocol/text.ts';
import { sessionPath } from './server.ts';

export function sessionLink(id: string): string {
  return `#${sessionPath(id)}`;
}

export function Problem({ text }: { text?: string }): VNode | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${state}`}>{state}</span>;
}

/** Text exactly as it is, with what could hide or reorder any of it spelled out. */
export function Verbatim({ text }: { text: string }): VNode {
  return <pre>{visible(text.replaceAll('\r\n', '\n').trimEnd())}</pre>;
}

/** How many items of a long list to draw, and a button for more. */
export function useMore(total: number, step: number, label = 'Show more'): [number, VNode | false] {
  const [shown, setShown] = useState(step);
  const button = total > shown && (
    <button type="button" class="more" onClick={() => setShown(shown * 2)}>
      {label} ({total - shown} left)
    </button>
  );
  return [shown, button];
}

/** A form's submit handler that stays on the page. */
export function submitting(handle: (form: HTMLFormElement) => void) {
  return (event: Event): void => {
    event.preventDefault();
    handle(event.currentTarget as HTMLFormElement);
  };
}

/** For a text area, where Enter is a new line. */
export function submitOnModEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}

export function field(form: HTMLFormElement, name: string): string {
  const value = new FormData(form).get(name);
  return typeof value === 'string' ? value.trim() : '';
}
