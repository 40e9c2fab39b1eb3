import type { VNode } from 'preact';
import { describeProof } from '../../../../workflows/protocol/proof.ts';
import type { Status } from '../../../../workflows/protocol/status.ts';
import { plural } from '../../../../workflows/protocol/text.ts';
import { ago, span } from '../../../cli/views/time.ts';
import { withoutAdvice } from '../../../client/advice.ts';
import { describeLanded } from '../../../client/unit-wording.ts';
import type { Result } from '../../routes/result.ts';
import { NotLanded } from '../campaign/not-landed.tsx';
import { Counts } from '../changes/parts.tsx';
import { changesLink } from '../changes/paths.ts';
import { useEventCount, useFetched } from '../hooks.ts';
import { Markdown } from '../markdown.tsx';
import { Problem, Verbatim, WithCode } from '../parts.tsx';
import { ProofLines } from '../proof.tsx';
import { PullLine } from '../pulls.tsx';
import { changes, sessionPath } from '../server.ts';
import { NextSteps } from './next-steps.tsx';

/** What a person comes back for: how the work ended, what was checked, and what to do with it. */
export function ResultView({ status }: { status: Status }): VNode {
  const { id, updatedAt, proof, pullRequests, units } = status;
  // The person's own checkout may have changed while they were in another window.
  const looks = useEventCount(changes, 'change') + useEventCount(window, 'focus');
  const version = [looks, proof?.commit, status.following ? undefined : updatedAt].join();
  const { value: result, error } = useFetched<Result>(`${sessionPath(id)}/result`, version);
  return (
    <>
      <Problem text={error} />
      <section class={`card outcome ${toneOf(status)}`} aria-label="Outcome">
        <Outcome status={status} changes={result?.changes} />
        {pullRequests?.map((pull) => (
          <PullLine key={pull.number} pull={pull} />
        ))}
        {result && <NextSteps status={status} result={result} />}
      </section>
      {units && <NotLanded status={status} />}
      <section class="card" aria-label="Proof">
        <h2>Proof</h2>
        <ProofLines proof={proof} />
      </section>
      {result && result.accounts.length > 0 && (
        <section class="card" aria-label="Report">
          <h2>{units ? 'Report' : "The agent's report"}</h2>
          {result.accounts.map((account, at) => [
            at > 0 && <hr />,
            <Markdown text={units ? withoutAdvice(account) : account} />,
          ])}
        </section>
      )}
      {result && result.warnings.length > 0 && (
        <section class="card" aria-label="Warnings">
          <h2>Warnings on the way</h2>
          {result.warnings.map((warning) => (
            <p class="line">
              <WithCode text={withoutAdvice(warning)} />
            </p>
          ))}
        </section>
      )}
    </>
  );
}

function Outcome({ status, changes }: { status: Status; changes: Result['changes'] }): VNode {
  const { id, state, result, units, unit, minutes, updatedAt } = status;
  const verdict = { done: 'Done', failed: 'Failed' }[state as string] ?? 'Stopped';
  const reason = unit?.reason ?? (state === 'done' ? undefined : result);
  return (
    <>
      <div class="spread">
        <h2>
          {units ? `${verdict}: ${describeLanded(units)}` : unit ? `This unit: ${unit.state}` : verdict}
        </h2>
        <span class="quiet">
          {span(minutes * 60_000)} of work{!status.following && `, ended ${ago(updatedAt)}`}
        </span>
      </div>
      {reason &&
        (reason.includes('\n') ? (
          <Verbatim text={reason} />
        ) : (
          <p>
            <WithCode text={reason} />
          </p>
        ))}
      {changes && (
        <p>
          {changes.files === 0 ? (
            'No files changed.'
          ) : (
            <>
              <a href={changesLink(id)}>Review {plural(changes.files, 'changed file')}</a>{' '}
              <Counts {...changes} />
            </>
          )}
        </p>
      )}
    </>
  );
}

/** Green only for work that is whole, and has nothing in its proof to warn of. */
function toneOf({ state, proof, units, unit }: Status): string {
  if (state === 'failed' || unit?.state === 'parked') return 'is-bad';
  const isProven = proof && !describeProof(proof).some(({ isWarning }) => isWarning);
  return state === 'done' && isProven && units?.landed === units?.total ? 'is-good' : 'is-partial';
}
