import type { ComponentChildren, VNode } from 'preact';
import { plural, visible } from '../../../../workflows/protocol/text.ts';
import type { CampaignNotes } from '../../../client/notes.ts';
import { Diff } from '../diff.tsx';
import { usePolled } from '../hooks.ts';
import { Markdown } from '../markdown.tsx';
import { Problem } from '../parts.tsx';
import { sessionPath } from '../server.ts';
import { UnitName } from './unit-parts.tsx';

/** What a campaign's units share. */
export function Notes({ id }: { id: string }): VNode {
  const { value: notes, error } = usePolled<CampaignNotes>(`${sessionPath(id)}/notes`);
  if (!notes) return <Problem text={error} />;
  const { conventions, messages, facts, dropped, example } = notes;
  if (!conventions && !example && messages.length + facts.length === 0)
    return (
      <p class="empty">
        No notes yet. Your messages, and what units remember, will be here for all units to read.
      </p>
    );
  return (
    <div class="campaign">
      {conventions && (
        <Note title="The planner's conventions">
          <li>
            <Markdown text={conventions} />
          </li>
        </Note>
      )}
      {messages.length > 0 && (
        <Note title="What people said">
          {messages.map((text) => (
            <li>{visible(text)}</li>
          ))}
        </Note>
      )}
      {facts.length > 0 && (
        <Note title="What units remembered">
          {dropped > 0 && <li class="quiet">Dropped for lack of room: {plural(dropped, 'older note')}.</li>}
          {facts.map(({ id, unit, session, text }) => (
            <li key={id}>
              <UnitName name={unit} session={session} />
              <p>{visible(text)}</p>
            </li>
          ))}
        </Note>
      )}
      {example && (
        <Note
          title={`An example: ${example.clipped ? 'the start of ' : ''}the change to ${visible(example.unit)}`}
        >
          <li>
            <Diff text={example.diff} />
          </li>
        </Note>
      )}
    </div>
  );
}

function Note({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="box note" aria-label={title}>
      <header>
        <h2 class="total">{title}</h2>
      </header>
      <ul>{children}</ul>
    </section>
  );
}
