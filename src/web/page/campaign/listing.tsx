import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { VList } from 'virtua';
import { messageOf } from '../../../../activities/system/errors.ts';
import { isGitUrl } from '../../../../activities/workspace/url.ts';
import { plural, visible } from '../../../../workflows/protocol/text.ts';
import type { ListingBody } from '../../routes/start.ts';
import { useTask } from '../hooks.ts';
import { post } from '../server.ts';

const TYPING_PAUSE_MS = 400;
const ROW_PX = 28;
const ROWS_SHOWN = 7.5;

/** Neither while the server is at it. */
interface Listed {
  names?: string[];
  error?: string;
}

/** The units that a campaign would have. */
export function Listing({ body, isCommand }: { body?: ListingBody; isCommand: boolean }): VNode {
  const [latest, setLatest] = useState<Listed & { question: string }>();
  const question = JSON.stringify(body);
  const listed = latest?.question === question ? latest : undefined;
  // Half of a command may do harm, and half of a URL would be fetched.
  const needsClick = isCommand || isGitUrl(body?.repo.trim() ?? '');

  async function list(): Promise<void> {
    if (!body) return;
    setLatest({ question });
    const answer = await post<string[]>('/listings', body).then(
      (names) => ({ names }),
      (error) => ({ error: messageOf(error) }),
    );
    setLatest((now) => (now?.question === question ? { question, ...answer } : now));
  }

  useTask(
    (signal) => needsClick || setTimeout(() => signal.aborted || void list(), TYPING_PAUSE_MS),
    [question, needsClick],
  );

  const { names, error } = listed ?? {};
  const isListing = needsClick ? listed !== undefined && !names && !error : body !== undefined;
  const words = error ?? (names ? plural(names.length, 'unit') : isListing ? 'Listing…' : 'Not listed yet');
  return (
    <section class="box" aria-label="Units to be done">
      <header>
        <p role="status" class={error ? 'bad' : names ? 'total' : 'quiet'}>
          {visible(words)}
        </p>
        {needsClick && (
          <button type="button" disabled={!body} onClick={() => isListing || void list()}>
            {isCommand ? 'Run and list' : 'List'}
          </button>
        )}
      </header>
      {names && (
        <VList
          data={names}
          itemSize={ROW_PX}
          tabIndex={0}
          style={{ height: `${Math.min(names.length, ROWS_SHOWN) * ROW_PX}px` }}
        >
          {(name: string) => <code class="listed">{visible(name)}</code>}
        </VList>
      )}
    </section>
  );
}
