import type { VNode } from 'preact';
import { visible } from '../../../workflows/protocol/text.ts';
import { commandTimes, commandTitle } from '../../cli/views/command-words.ts';
import type { SessionStatus } from '../../client/inspect.ts';
import { Verbatim } from './parts.tsx';

/** What the session and its children are running now. */
export function Commands({ status: { id, commands } }: { status: SessionStatus }): VNode | null {
  if (!commands) return null;
  return (
    <section class="card commands" aria-label="Running commands" tabIndex={0}>
      {commands.map((command) => (
        <div key={command.call}>
          <code>{visible(commandTitle(command, id))}</code>
          {command.lastLines.length > 0 && <Verbatim text={command.lastLines.join('\n')} />}
          <p class="quiet">{commandTimes(command)}</p>
        </div>
      ))}
    </section>
  );
}
