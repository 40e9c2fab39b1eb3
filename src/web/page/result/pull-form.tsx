import type { VNode } from 'preact';
import type { PullOptions } from '../../../../workflows/protocol/options.ts';
import type { Status } from '../../../../workflows/protocol/status.ts';
import { useSubmission } from '../hooks.ts';
import { ConfirmOrCancel, field, submitting } from '../parts.tsx';
import { post, sessionPath } from '../server.ts';

export function PullForm({ status, onClose }: { status: Status; onClose: () => void }): VNode {
  const submission = useSubmission();
  const open = (form: HTMLFormElement): void =>
    submission.run(() => post(`${sessionPath(status.id)}/pr`, optionsOf(form)).then(onClose));
  return (
    <form class="stack" aria-label="Pull request" onSubmit={submitting(open)}>
      <p class="quiet">Belay pushes the branch, and then follows checks and reviews until the merge.</p>
      <div class="columns">
        <label>
          Base branch
          <input name="base" placeholder="the one that it began on" autocapitalize="off" spellcheck={false} />
        </label>
        {status.units && (
          <label>
            Split
            <select name="split">
              <option value="">as configured</option>
              <option value="dir">one for each folder</option>
              <option value="owners">one for each code owner</option>
            </select>
          </label>
        )}
      </div>
      <label class="check">
        <input name="draft" type="checkbox" /> As a draft
      </label>
      <ConfirmOrCancel
        label={submission.busy ? 'Opening…' : 'Push and open'}
        submission={submission}
        onCancel={onClose}
      />
    </form>
  );
}

/** What is left blank comes from the configuration. */
function optionsOf(form: HTMLFormElement): PullOptions {
  return {
    base: field(form, 'base') || undefined,
    split: (field(form, 'split') as 'dir' | 'owners' | '') || undefined,
    draft: field(form, 'draft') ? true : undefined,
  };
}
