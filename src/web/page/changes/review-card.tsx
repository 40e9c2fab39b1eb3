import type { VNode } from 'preact';
import type { Comparison } from '../../../../activities/workspace/comparison.ts';
import type { Request, Status } from '../../../../workflows/protocol/status.ts';
import { plural } from '../../../../workflows/protocol/text.ts';
import { Diff } from '../diff.tsx';
import { useFetched } from '../hooks.ts';
import { Problem } from '../parts.tsx';
import { ProofLines } from '../proof.tsx';
import { sessionPath } from '../server.ts';
import { isReviewOfWork } from './comments.ts';
import { showPath, sumLines } from './files.ts';
import { Counts, Icon } from './parts.tsx';
import { changesLink, comparisonPath } from './paths.ts';

const FILES_LISTED = 5;

export interface Reviewed {
  status?: Status;
  comparison?: Comparison;
  error?: string;
  /** Whether the card can show what is put up for review, if only as the request's own diff. */
  isReady: boolean;
}

/** An answer applies to the session's files as they are, so this asks for those. Undefined for any other request. */
export function useReviewed(request: Request): Reviewed | undefined {
  const { id, session } = request;
  const isOfWork = isReviewOfWork(request);
  const status = useFetched<Status>(isOfWork ? sessionPath(session) : undefined, id);
  const files = useFetched<Comparison>(isOfWork ? comparisonPath(session) : undefined, id);
  const error = files.error ?? status.error;
  const isReady = error !== undefined || (status.isCurrent && files.isCurrent);
  return isOfWork ? { status: status.value, comparison: files.value, error, isReady } : undefined;
}

/** The body of a review's card. */
export function WorkSummary({ request, reviewed }: { request: Request; reviewed: Reviewed }): VNode {
  const { session, detail } = request;
  const { status, comparison, error } = reviewed;
  if (error) {
    return (
      <details>
        <summary>The files could not be listed. Show the diff that the request holds.</summary>
        <Problem text={error} />
        <Diff text={detail} />
      </details>
    );
  }
  if (!comparison || !status) return <p class="quiet">Loading the changes…</p>;
  const { files } = comparison;
  return (
    <>
      {status.proof && <ProofLines proof={status.proof} />}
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
