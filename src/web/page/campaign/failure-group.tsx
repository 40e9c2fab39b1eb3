import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Failure } from '../../../../workflows/protocol/campaign.ts';
import type { Status } from '../../../../workflows/protocol/status.ts';
import { visible } from '../../../../workflows/protocol/text.ts';
import type { FailureGroup } from '../../../client/failures.ts';
import { canRetry, choiceProblem } from '../../../client/unit-choices.ts';
import type { Unit } from '../../../client/unit-log.ts';
import { useFetched } from '../hooks.ts';
import { Problem, Verbatim, sessionLink, useMore } from '../parts.tsx';
import { OrderForm } from './orders.tsx';

const MEMBERS_AT_FIRST = 5;

interface Props {
  status: Status;
  /** What has become of them, such as "parked". */
  state: string;
  group: FailureGroup<Unit>;
}

/** Units that did not land for one reason. */
export function FailureBox({ status, state, group: { key, failure, units } }: Props): VNode {
  const [shown, more] = useMore(units.length, MEMBERS_AT_FIRST);
  const title = `${units.length} ${state}`;
  return (
    <article class="box failure" aria-label={`${title}: ${visible(failure)}`}>
      <header>
        <span class="state" data-state={state}>
          {title}
        </span>
        <h3>{visible(failure)}</h3>
      </header>
      <ul>
        {units.slice(0, shown).map((unit) => (
          <li key={`${unit.name} ${unit.session}`}>
            <Member {...unit} />
          </li>
        ))}
      </ul>
      {more}
      {!choiceProblem(status) && <OrderForm id={status.id} units={units.filter(canRetry)} topic={key} />}
    </article>
  );
}

function Member({ name, note, failure, session, byScript }: Unit): VNode {
  const [isOpen, setOpen] = useState(false);
  const code = <code>{visible(name)}</code>;
  if (!note && !session) return <p>{code}</p>;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{code}</summary>
      {isOpen && (
        <div class="stack">
          {note && <p>{visible(note)}</p>}
          {failure && <Output {...failure} />}
          {session && !byScript && <a href={sessionLink(session)}>See what its agent did</a>}
        </div>
      )}
    </details>
  );
}

function Output({ command, stored }: Failure): VNode {
  const { value: text, error } = useFetched<string>(`/outputs/${stored}`);
  if (text === undefined) return error ? <Problem text={error} /> : <p class="quiet">Loading the output…</p>;
  return (
    <div class="output" role="group" aria-label="Output" tabIndex={0}>
      <Verbatim text={`$ ${command}\n${text}`} />
    </div>
  );
}
