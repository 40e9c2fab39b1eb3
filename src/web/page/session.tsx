import { describeProof, type Proof } from '../../../workflows/protocol/proof.ts';
import type { VNode } from 'preact';
import { formatSpend } from '../../../workflows/protocol/budget.ts';
import { hasEnded, isFinal } from '../../../workflows/protocol/status.ts';
import { oneLine, plural, visible } from '../../../workflows/protocol/text.ts';
import { clock } from '../../cli/views/time.ts';
import type { SessionStatus } from '../../client/inspect.ts';
import type { Action } from '../routes/actions.ts';
import { Checkpoints } from './checkpoints.tsx';
import { Commands } from './commands.tsx';
import { Changes } from './diff.tsx';
import { useSubmission, useFetched, useLog, usePolled } from './hooks.ts';
import { Badge, Problem, field, sessionLink, submitOnModEnter, submitting } from './parts.tsx';
import { RequestCard } from './request.tsx';
import { act, sessionPath } from './server.ts';
import { Sidebar } from './sidebar.tsx';
import { Transcript } from './transcript.tsx';
import { Units } from './units.tsx';

/** A tunnel does not reach the Temporal UI. */
const isLocal = ['127.0.0.1', 'localhost'].includes(location.hostname);

export function SessionPage({ id, tab }: { id: string; tab?: string }): VNode {
  const { value: status, error } = usePolled<SessionStatus>(sessionPath(id));
  const log = useLog(id, status !== undefined && isFinal(status));
  if (!status) return <Problem text={error} />;

  const tabs: Record<string, VNode> = {
    ...(status.units && { units: <Units id={id} /> }),
    transcript: <Transcript log={log} status={status} />,
    changes: <Changes id={id} checkpoint={status.checkpoint} />,
    ...(!status.units && { checkpoints: <Checkpoints status={status} /> }),
  };
  const names = Object.keys(tabs);
  const shown = names.find((name) => name === tab) ?? names[0] ?? '';
  return (
    <div class="session">
      <Heading status={status} />
      <div class="stack">
        <Problem text={error ?? status.problem ?? status.notice} />
        {status.proof && <ProofCard proof={status.proof} />}
        {status.requests.map((request, place) => (
          <RequestCard key={request.id} request={request} place={place} />
        ))}
        <nav class="tabs" aria-label="Views">
          {names.map((name) => (
            <a href={`${sessionLink(id)}/${name}`} aria-current={name === shown && 'page'}>
              {name}
            </a>
          ))}
        </nav>
        {tabs[shown]}
        <Commands status={status} />
        <Composer status={status} />
      </div>
      <Sidebar status={status} points={log.points} />
    </div>
  );
}

function ProofCard({ proof }: { proof: Proof }): VNode {
  return (
    <section class="card proof">
      <h2>Proof</h2>
      {describeProof(proof).map(({ text, isWarning }) => (
        <p class={isWarning ? 'warning' : undefined}>{visible(text)}</p>
      ))}
    </section>
  );
}

function Heading({ status }: { status: SessionStatus }): VNode {
  const { id, state, task, steps, spent, parent, doing, until } = status;
  const temporalUrl = useFetched<{ url?: string }>(`${sessionPath(id)}/temporal`).value?.url;
  const { busy, error, run } = useSubmission();
  const send = (action: Action): void => run(() => act(id, action));
  return (
    <header class="stack">
      <div class="spread">
        <div>
          <h1>{visible(oneLine(task, 160))}</h1>
          <p class="quiet">
            <Badge state={state} /> {[id, plural(steps, 'step'), formatSpend(spent)].join(' · ')}
            {parent && [' · for ', <a href={sessionLink(parent)}>{parent}</a>]}
            {until && ` · ${doing} until ${clock(until)}`}
          </p>
        </div>
        <fieldset disabled={busy}>
          {temporalUrl && isLocal && (
            <a href={temporalUrl} target="_blank" rel="noreferrer">
              Temporal UI
            </a>
          )}
          {state === 'done' && status.following && (
            <button onClick={() => send({ type: 'stop' })}>Stop following</button>
          )}
          {!hasEnded(state) && (
            <>
              <button onClick={() => send({ type: state === 'paused' ? 'resume' : 'pause' })}>
                {state === 'paused' ? 'Resume' : 'Pause'}
              </button>
              <button
                onClick={() => confirm(`Stop ${id}? Its work so far is kept.`) && send({ type: 'stop' })}
              >
                Stop
              </button>
            </>
          )}
        </fieldset>
      </div>
      <Problem text={error} />
    </header>
  );
}

function Composer({ status: { id, state } }: { status: SessionStatus }): VNode {
  const { busy, error, run } = useSubmission();
  function send(form: HTMLFormElement): void {
    const action = {
      type: 'send',
      text: field(form, 'text'),
      interrupt: field(form, 'interrupt') !== '',
    } as const;
    run(() => act(id, action).then(() => form.reset()));
  }
  return (
    <form class="composer" onSubmit={submitting(send)}>
      <textarea
        name="text"
        rows={1}
        required
        aria-label="Message to the agent"
        placeholder={hasEnded(state) ? 'Give it more to do' : 'Steer the agent'}
        onKeyDown={submitOnModEnter}
      />
      {state === 'running' && (
        <label class="check">
          <input type="checkbox" name="interrupt" /> Interrupt
        </label>
      )}
      <button disabled={busy}>Send</button>
      <Problem text={error} />
    </form>
  );
}
