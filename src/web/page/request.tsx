import type { ComponentChild, VNode } from 'preact';
import { LIMITS } from '../../../workflows/protocol/budget.ts';
import type { Request } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import { ago, clock } from '../../cli/views/time.ts';
import { AnswerForm } from './answer.tsx';
import { BudgetForm } from './budget.tsx';
import { WorkSummary, useReviewed } from './changes/review-card.tsx';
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
  const reviewed = useReviewed(request);
  const isShown = (!request.whole || whole.isCurrent) && reviewed?.isReady !== false;
  return (
    <article class="card request" aria-label={`Request ${id}`}>
      <header>
        <span class="badge waiting">{kind}</span>
        {from && <a href={sessionLink(session)}>{from}</a>}
        <span class="quiet">{ago(request.openedAt)}</span>
      </header>
      <h2>{visible(summary)}</h2>
      {reviewed ? (
        <WorkSummary request={whole.value ?? request} reviewed={reviewed} />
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
      <AnswerForm request={request} place={place} isShown={isShown} />
      <Problem text={whole.error} />
    </article>
  );
}

function Detail({ kind, summary, detail, isPlain }: Request): VNode | null {
  if (detail === '' || detail === summary) return null;
  if (kind === 'tool') return /^@@ /m.test(detail) ? <Diff text={detail} /> : <Verbatim text={detail} />;
  return isPlain || kind === 'review' ? <Verbatim text={detail} /> : <Markdown text={detail} />;
}
