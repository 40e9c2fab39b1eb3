import type { VNode } from 'preact';
import type { MergePreview } from '../../../../activities/workspace/merge.ts';
import type { MergeBody } from '../../routes/result.ts';
import { useSubmission } from '../hooks.ts';
import { useDraft, useKept } from '../kept.ts';
import { ConfirmOrCancel, submitOnModEnter, submitting } from '../parts.tsx';
import { post, sessionPath } from '../server.ts';

interface Props {
  id: string;
  /** As it was when the form opened, so that a later change is refused, and not merged unseen. */
  preview: MergePreview;
  onClose: () => void;
}

export function MergeForm({ id, preview: { source, into }, onClose }: Props): VNode {
  const message = useDraft(`merge ${id}`);
  const [squash, changeSquash] = useKept('squash', false);
  const submission = useSubmission();
  async function merge(): Promise<void> {
    const body: MergeBody = { source, into, squash, message: message.text.trim() || undefined };
    await post(`${sessionPath(id)}/merge`, body);
    onClose();
  }
  return (
    <form
      class="stack"
      aria-label="Merge"
      onSubmit={submitting(() => submission.run(() => message.clearAfter(merge())))}
    >
      <label>
        Commit message
        <textarea rows={1} placeholder="Optional" {...message.field} onKeyDown={submitOnModEnter} />
      </label>
      <label class="check">
        <input type="checkbox" checked={squash} onChange={() => changeSquash((was) => !was)} /> Squash into
        one commit
      </label>
      <ConfirmOrCancel label="Confirm merge" submission={submission} onCancel={onClose} />
    </form>
  );
}
