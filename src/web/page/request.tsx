import type { ComponentChild, VNode } from 'preact';
import { LIMITS } from '../../../workflows/protocol/budget.ts';
import type { Request } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import { ago, clock } from '../../cli/views/time.ts';
import { AnswerForm } from './answer.tsx';
import { BudgetForm } from './budget.tsx';
import { ReviewDetail } from './changes/review-card.tsx';
import { Diff } from './diff.tsx';
import { useFetched } from './hooks.ts';
import { Markdown } from './markdown.tsx';
import { Problem, Verbatim, WithCode, sessionLink } from './parts.tsx';
import { sessionPath } from './server.ts';

interface Props {
  request: Request;
  place: number;
  /** Who asks, where the page around the card does not say. */
  from?: ComponentChild;
}

export function RequestCard({ request, place, from }: Props): VNode {
  const { id, session, kind, summary, reason, expiresAt, renewal = { usd: 0 } } = request;
  const whole = useFetched<Request>(
    request.whole && `${sessionPath(session)}/requests/${encodeURIComponent(id)}`,
  );
  return (
    <article class="card request" aria-label={`Request ${id}`}>
      <header>
        <span class="badge waiting">{kind}</span>
        {from && <a href={sessionLink(session)}>{from}</a>}
        <span class="quiet">{ago(request.openedAt)}</span>
      </header>
      <h2>{visible(summary)}</h2>
      {kind === 'review' ? (
        <ReviewDetail request={whole.value ?? request} />
      ) : (
        <Detail {...(whole.value ?? request)} />
      )}
      {reason && (
        <p class="quiet">
          <WithCode text={reason} />
        </p>
      )}
      {expiresAt && <p class="quiet">It is denied at {clock(expiresAt)} unless someone answers.</p>}
      {kind === 'budget' &&
        LIMITS.filter((limit) => limit in renewal).map((limit) => (
          <BudgetForm key={limit} id={session} limit={limit} />
        ))}
      <AnswerForm request={request} place={place} isShown={!request.whole || whole.value !== undefined} />
      <Problem text={whole.error} />
    </article>
  );
}

function Detail({ kind, summary, detail }: Request): VNode | null {
  if (detail === '' || detail === summary) return null;
  if (kind === 'tool') return /^@@ /m.test(detail) ? <Diff text={detail} /> : <Verbatim text={detail} />;
  return <Markdown text={detail} />;
}
