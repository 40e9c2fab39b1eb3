import type { VNode } from 'preact';
import { formatSpend } from '../../../workflows/protocol/budget.ts';
import { type Status, hasEnded } from '../../../workflows/protocol/status.ts';
import { oneLine, plural, visible } from '../../../workflows/protocol/text.ts';
import { clock } from '../../cli/views/time.ts';
import type { Action } from '../routes/actions.ts';
import { useFetched, useSubmission } from './hooks.ts';
import { Problem, StateBadge, repoName, sessionLink } from './parts.tsx';
import { act, sessionPath } from './server.ts';

/** A tunnel does not reach the Temporal UI. */
const isLocal = ['127.0.0.1', 'localhost'].includes(location.hostname);

interface Props {
  status: Status;
  isEngineDown: boolean;
}

/** What a session is, and the controls that hold for all of its tabs. */
export function Heading({ status, isEngineDown }: Props): VNode {
  const { id, state, task, repo, steps, spent, parent, unit, forkedFrom, doing, until } = status;
  const temporalUrl = useFetched<{ url?: string }>(`${sessionPath(id)}/temporal`, isEngineDown).value?.url;
  const { busy, error, run } = useSubmission();
  const send = (action: Action): void => run(() => act(id, action));
  const facts = [repoName(repo), ...(unit ? [] : [id]), plural(steps, 'step'), formatSpend(spent)];
  return (
    <header class="stack">
      <div class="spread">
        <div>
          <h1>{visible(unit?.name ?? oneLine(task, 160))}</h1>
          <p class="quiet">
            <StateBadge state={unit && hasEnded(state) ? unit.state : state} isEngineDown={isEngineDown} />{' '}
            {visible(facts.join(' · '))}
            {parent && [unit ? ' · a unit of ' : ' · for ', <a href={sessionLink(parent)}>{parent}</a>]}
            {forkedFrom && [
              ' · forked from ',
              <a href={sessionLink(forkedFrom.id)}>{forkedFrom.id}</a>,
              ` at step ${forkedFrom.step}`,
            ]}
            {until && ` · ${doing} until ${clock(until)}`}
          </p>
        </div>
        {!isEngineDown && (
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
                  onClick={() =>
                    confirm('Stop this work? What it has done so far is kept.') && send({ type: 'stop' })
                  }
                >
                  Stop
                </button>
              </>
            )}
          </fieldset>
        )}
      </div>
      <Problem text={error} />
    </header>
  );
}
