import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MergePreview } from '../../../../activities/workspace/merge.ts';
import { type Status, isInPieces } from '../../../../workflows/protocol/status.ts';
import { plural, someOf, visible } from '../../../../workflows/protocol/text.ts';
import { withoutAdvice } from '../../../client/advice.ts';
import type { Result } from '../../routes/result.ts';
import { useSubmission } from '../hooks.ts';
import { Problem, WithCode } from '../parts.tsx';
import { act, post, sessionPath } from '../server.ts';
import { MergeForm } from './merge-form.tsx';
import { PullForm } from './pull-form.tsx';

const CONFLICTS_NAMED = 10;

/** The ways to go on from an ended session. Only those are offered that would be taken. */
export function NextSteps({ status, result }: { status: Status; result: Result }): VNode | null {
  const { id, state, parent, pullRequests = [] } = status;
  const { merge, pull, changes, outdatedPull } = result;
  const [form, setForm] = useState<MergePreview | 'pull'>();
  const { busy, error, run } = useSubmission();
  if (parent || isInPieces(status)) return null;

  const isMerged = merge?.kind === 'up-to-date';
  const isOpen = pullRequests.some((one) => one.state === 'open');
  const wasMerged = pullRequests.some((one) => one.state === 'merged');
  const isOnForge = isOpen || (wasMerged && !outdatedPull);
  const canFollow = isOpen && !status.following && pull?.kind === 'possible';
  const canMerge = merge?.kind === 'clean' && !isOnForge;
  const canOpen = pull?.kind === 'possible' && !isMerged && !status.following && !isOnForge;
  const hasUnchecked = canMerge && merge.hasUnchecked;
  const canSync =
    merge &&
    !isMerged &&
    !isOnForge &&
    (merge.kind === 'conflict' || hasUnchecked || Boolean(changes?.baseMoved));
  const into = merge && merge.kind !== 'refused' ? merge.into : undefined;
  const close = (): void => setForm(undefined);
  return (
    <div class="next stack">
      {isOpen && !status.following && (
        <p>Belay has stopped following, so the forge may have news that is not shown here.</p>
      )}
      {outdatedPull && !isMerged && (
        <p class="warning">
          The latest work is not in #{outdatedPull}.
          {wasMerged && ' Open another once it is synced with a base that has that merge.'}
        </p>
      )}
      {!isOnForge && <Standing result={result} />}
      {hasUnchecked && (
        <p class="warning">
          The branch has commits of others, which a merge takes too. They are in neither the diff nor the
          proof until a sync.
        </p>
      )}
      <fieldset disabled={busy}>
        {canMerge && (
          <button
            class={form ? undefined : 'primary'}
            aria-expanded={typeof form === 'object'}
            onClick={() => setForm(merge)}
          >
            Merge into {visible(merge.into)}
          </button>
        )}
        {canOpen && (
          <button aria-expanded={form === 'pull'} onClick={() => setForm('pull')}>
            Open a pull request
          </button>
        )}
        {canFollow && (
          <button onClick={() => run(() => post(`${sessionPath(id)}/pr`, {}))}>
            {outdatedPull ? 'Push and follow again' : 'Follow again'}
          </button>
        )}
        {canSync && (
          <button
            onClick={() =>
              run(() => act(id, { type: 'sync', ref: merge.kind === 'conflict' ? into : undefined }))
            }
          >
            Sync with {visible((merge.kind === 'conflict' ? into : changes?.baseBranch) ?? 'the base')}
          </button>
        )}
        {state !== 'done' && (
          <button
            class={canMerge ? undefined : 'primary'}
            onClick={() => run(() => act(id, { type: 'send', text: 'Go on.' }))}
          >
            {state === 'failed' ? 'Retry' : 'Go on'}
          </button>
        )}
      </fieldset>
      {typeof form === 'object' && (
        <MergeForm key={form.source + form.into} id={id} preview={form} onClose={close} />
      )}
      {form === 'pull' && canOpen && <PullForm status={status} onClose={close} />}
      {pull?.kind === 'refused' && !isMerged && state === 'done' && (
        <details class="quiet">
          <summary>Why no pull request?</summary>
          <WithCode text={pull.reason} />
        </details>
      )}
      <Problem text={error} />
    </div>
  );
}

/** How the work stands to the branch that the person has checked out. */
function Standing({ result: { merge, changes } }: { result: Result }): VNode | null {
  if (!merge) return null;
  if (merge.kind === 'refused') return <p>{visible(withoutAdvice(merge.reason))}</p>;
  const into = <code>{visible(merge.into)}</code>;
  if (merge.kind === 'up-to-date')
    return (
      <p class="good" role="status">
        Merged: {into} has this work.
      </p>
    );
  if (merge.kind === 'conflict') {
    return (
      <p class="bad">
        It conflicts with {into} in {visible(someOf(merge.paths, CONFLICTS_NAMED))}. A sync has the agent
        resolve that.
      </p>
    );
  }
  return (
    <p>
      No conflicts with {into}.
      {changes?.baseBranch && changes.baseMoved > 0 && (
        <span class="warning">
          {' '}
          {visible(changes.baseBranch)} has gained {plural(changes.baseMoved, 'commit')} that the proof does
          not cover. A sync checks the work with them.
        </span>
      )}
    </p>
  );
}
