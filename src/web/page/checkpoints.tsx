import type { VNode } from 'preact';
import type { Status } from '../../../workflows/protocol/status.ts';
import { oneLine, visible } from '../../../workflows/protocol/text.ts';
import { clock } from '../../cli/views/time.ts';
import type { Checkpoint } from '../../client/session.ts';
import { useSubmission, useFetched } from './hooks.ts';
import { Problem, sessionLink, useMore } from './parts.tsx';
import { act, sessionPath } from './server.ts';

const ROWS_AT_FIRST = 100;

export function Checkpoints({ status: { id, steps, state, parent } }: { status: Status }): VNode {
  const { value = [], error } = useFetched<Checkpoint[]>(
    `${sessionPath(id)}/checkpoints`,
    `${steps} ${state}`,
  );
  const [shown, more] = useMore(value.length, ROWS_AT_FIRST, 'Show earlier');
  const attempt = useSubmission();
  const go = (type: 'rewind' | 'fork', step: number): void =>
    attempt.run(async () => (location.hash = sessionLink(await act(id, { type, step }))));
  const question = (step: number): string =>
    `Take files and conversation back to the end of step ${step}, and pause?`;
  return (
    <>
      <Problem text={attempt.error ?? error} />
      <ul class="rows">
        {value
          .slice(-shown)
          .toReversed()
          .map(({ step, time, summary, checkpoint }) => (
            <li key={step} class="spread">
              <div>
                <strong>Step {step}</strong> {visible(oneLine(summary, 200))}
                <p class="quiet">
                  {clock(time)} · {checkpoint.slice(0, 10)}
                </p>
              </div>
              {!parent && (
                <fieldset disabled={attempt.busy}>
                  <button
                    aria-label={`Rewind to step ${step}`}
                    onClick={() => confirm(question(step)) && go('rewind', step)}
                  >
                    Rewind
                  </button>
                  <button aria-label={`Fork from step ${step}`} onClick={() => go('fork', step)}>
                    Fork
                  </button>
                </fieldset>
              )}
            </li>
          ))}
      </ul>
      {more}
    </>
  );
}
