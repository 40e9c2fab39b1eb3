// Small pieces that several pages share.
import type { VNode } from 'preact';
import type { UnitState } from '../../../workflows/protocol/campaign.ts';
import type { State } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import type { Submission } from './hooks.ts';
import { useRemembered } from './place.ts';
import { sessionPath } from './server.ts';

export function sessionLink(id: string): string {
  return `#${sessionPath(id)}`;
}

/** The last part of a repository's path or URL. */
export function repoName(repo: string): string {
  return repo.split('/').findLast(Boolean) ?? repo;
}

export function Problem({ text }: { text?: string }): VNode | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

/** The end of a form that a person may send or leave. */
export function ConfirmOrCancel({
  label,
  submission: { busy, error },
  onCancel,
}: {
  label: string;
  submission: Submission;
  onCancel: () => void;
}): VNode {
  return (
    <>
      <fieldset disabled={busy}>
        <button class="primary">{label}</button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </fieldset>
      <Problem text={error} />
    </>
  );
}

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${state}`}>{state}</span>;
}

/** A session's state. Nothing runs while the engine is down, whatever was last stored. */
export function StateBadge({
  state,
  isEngineDown,
}: {
  state: State | UnitState;
  isEngineDown: boolean;
}): VNode {
  return <Badge state={isEngineDown && state === 'running' ? 'halted' : state} />;
}

/** Text exactly as it is, with what could hide or reorder any of it spelled out. */
export function Verbatim({ text }: { text: string }): VNode {
  return <pre>{visible(text.replaceAll('\r\n', '\n').trimEnd())}</pre>;
}

/** One of Belay's own sentences, which put commands in backticks. Nothing else in it is markup. */
export function WithCode({ text }: { text: string }): VNode {
  return (
    <>
      {visible(text)
        .split(/`([^`]+)`/)
        .map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}
    </>
  );
}

/** How many items of a long list to draw, and a button for more. */
export function useMore(total: number, step: number, label = 'Show more'): [number, VNode | false] {
  const [shown, setShown] = useRemembered(`shown ${label}`, step);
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
