import type { VNode } from 'preact';
import { hasEnded } from '../../../workflows/protocol/status.ts';
import { plural, visible } from '../../../workflows/protocol/text.ts';
import { withoutAdvice } from '../../client/advice.ts';
import type { SessionStatus } from '../../client/inspect.ts';
import { canConfigure } from '../../client/unit-choices.ts';
import { Notes } from './campaign/notes.tsx';
import { isReviewOfWork } from './changes/comments.ts';
import { Changes } from './changes/index.tsx';
import { Checkpoints } from './checkpoints.tsx';
import { Commands } from './commands.tsx';
import { Composer } from './composer.tsx';
import { Heading } from './heading.tsx';
import { useLog, usePolled } from './hooks.ts';
import { Problem, sessionLink } from './parts.tsx';
import { RequestCard } from './request.tsx';
import { ResultView } from './result/result.tsx';
import { sessionPath } from './server.ts';
import { Settings } from './settings.tsx';
import { Sidebar } from './sidebar.tsx';
import { Transcript } from './transcript.tsx';
import { Units } from './units.tsx';

interface Props {
  tab?: string;
  isEngineDown: boolean;
}

export function SessionPage({ id, ...props }: Props & { id: string }): VNode {
  const { value: status, error } = usePolled<SessionStatus>(sessionPath(id));
  return (
    <>
      <Problem text={error} />
      {status && <SessionView status={status} {...props} />}
    </>
  );
}

function SessionView({ status, tab, isEngineDown }: Props & { status: SessionStatus }): VNode {
  const { id, state, units } = status;
  const log = useLog(status);
  const tabs: Record<string, VNode> = {
    ...(hasEnded(state) && { result: <ResultView status={status} /> }),
    ...(units && { units: <Units status={status} /> }),
    transcript: <Transcript log={log} status={status} />,
    changes: <Changes status={status} />,
    ...(!units && { checkpoints: <Checkpoints status={status} /> }),
    ...(units && { notes: <Notes id={id} /> }),
    ...(canConfigure(status) && { settings: <Settings status={status} /> }),
  };
  const names = Object.keys(tabs);
  const shown = names.find((name) => name === tab) ?? names[0] ?? '';
  return (
    <div class="session stack">
      <Heading status={status} isEngineDown={isEngineDown} />
      <nav class="tabs" aria-label="Views">
        {names.map((name) => (
          <a key={name} href={`${sessionLink(id)}/${name}`} aria-current={name === shown && 'page'}>
            {name}
          </a>
        ))}
      </nav>
      <Problem
        text={status.problem ?? (hasEnded(state) ? undefined : status.notice && withoutAdvice(status.notice))}
      />
      {/* A diff needs the whole width, and has its own ways to answer and to write. */}
      {shown === 'changes' ? (
        <>
          <OtherRequests status={status} />
          {tabs.changes}
        </>
      ) : (
        <div class="with-sidebar">
          <div class="stack">
            {status.requests.map((request, place) => (
              <RequestCard
                key={request.id}
                request={request}
                place={place}
                from={request.session !== id && visible(request.unit ?? request.session)}
              />
            ))}
            {/* The units may be thousands of rows long. */}
            {shown === 'units' && <Commands status={status} />}
            {tabs[shown]}
            {shown !== 'units' && <Commands status={status} />}
            <Composer status={status} />
          </div>
          <Sidebar status={status} points={log.points} />
        </div>
      )}
    </div>
  );
}

/** Beside the diff, only a review of it is answered. */
function OtherRequests({ status: { id, requests } }: { status: SessionStatus }): VNode | null {
  const { length } = requests.filter((request) => request.session !== id || !isReviewOfWork(request));
  return length === 0 ? null : (
    <p class="card notice">
      <a href={sessionLink(id)}>Answer {plural(length, 'open request')}</a>
    </p>
  );
}
