import type { VNode } from 'preact';
import type { Comparison } from '../../../../activities/workspace/comparison.ts';
import { type Proof, describeProof } from '../../../../workflows/protocol/proof.ts';
import type { Request, Status } from '../../../../workflows/protocol/status.ts';
import { plural } from '../../../../workflows/protocol/text.ts';
import { Diff } from '../diff.tsx';
import { useFetched } from '../hooks.ts';
import { Problem, Verbatim, WithCode } from '../parts.tsx';
import { sessionPath } from '../server.ts';
import { isReviewOfWork } from './comments.ts';
import { showPath, sumLines } from './files.ts';
import { Counts, Icon } from './parts.tsx';
import { changesLink, comparisonPath } from './paths.ts';

const FILES_LISTED = 5;

/** The body of a review request's card. */
export function ReviewDetail({ request }: { request: Request }): VNode {
  return isReviewOfWork(request) ? <WorkSummary {...request} /> : <Verbatim text={request.detail} />;
}

/** An answer applies to the session's files as they are, so this asks for those. Every version's requests have them. */
function WorkSummary({ id, session, detail }: Request): VNode {
  const status = useFetched<Status>(sessionPath(session), id);
  const { value: comparison, error = status.error } = useFetched<Comparison>(comparisonPath(session), id);
  if (error) {
    return (
      <details>
        <summary>The files could not be listed. Show the diff that the request holds.</summary>
        <Problem text={error} />
        <Diff text={detail} />
      </details>
    );
  }
  if (!comparison || !status.value) return <p class="quiet">Loading the changes…</p>;
  const { files } = comparison;
  return (
    <>
      <ProofLines proof={status.value.proof} />
      <div class="review-files">
        <header>
          <span>
            {plural(files.length, 'file')} changed <Counts {...sumLines(files)} />
          </span>
          <a href={changesLink(session)}>Review the changes</a>
        </header>
        {files.slice(0, FILES_LISTED).map((file) => (
          <a key={file.path} class="pick" href={changesLink(session, { file: file.path })}>
            <Icon name={file.status} label={file.status} />
            <span>{showPath(file.path)}</span>
            <Counts {...file} />
          </a>
        ))}
        {files.length > FILES_LISTED && <p class="quiet">and {files.length - FILES_LISTED} more</p>}
      </div>
    </>
  );
}

export function ProofLines({ proof }: { proof?: Proof }): VNode | null {
  return proof ? (
    <div class="proof-lines">
      {describeProof(proof).map(({ text, isWarning }) => (
        <p class={isWarning ? 'warning' : undefined}>
          <WithCode text={text} />
        </p>
      ))}
    </div>
  ) : null;
}
