import { type VNode, render } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Overview } from '../routes/overview.ts';
import { useAddress } from './address.ts';
import { keepFocus } from './focus.ts';
import { useConnection, usePolled } from './hooks.ts';
import { Inbox } from './inbox.tsx';
import { NewSession } from './new-session.tsx';
import { EngineDown, ServerDown, SignedOut } from './outages.tsx';
import { Problem } from './parts.tsx';
import { keepScrollPosition } from './place.ts';
import { keepToken } from './server.ts';
import { SessionList } from './session-list.tsx';
import { SessionPage } from './session.tsx';

const PAGES = [
  { path: '', name: 'Inbox', key: 'i' },
  { path: 'sessions', name: 'Sessions', key: 's' },
  { path: 'new', name: 'New', key: 'n' },
];

function App(): VNode {
  const [page = '', id, tab] = useAddress().path;
  const connection = useConnection();
  const { value: overview, error } = usePolled<Overview>('/overview');
  const waiting = connection === 'signed-out' ? 0 : (overview?.inbox.length ?? 0);
  useLayoutEffect(() => void (document.title = waiting > 0 ? `(${waiting}) Belay` : 'Belay'), [waiting]);
  if (connection === 'signed-out') return <SignedOut />;

  const isEngineDown = overview?.isEngineDown ?? false;
  function content(): VNode | undefined {
    if (page === 'sessions' && id)
      return <SessionPage key={id} id={id} tab={tab} isEngineDown={isEngineDown} />;
    if (!overview) return undefined;
    if (page === 'sessions') return <SessionList {...overview} />;
    return page === 'new' ? <NewSession {...overview} /> : <Inbox {...overview} />;
  }

  return (
    <>
      <header class="top">
        <nav aria-label="Pages">
          <img src="/icon.svg" alt="Belay" width={26} height={26} />
          {PAGES.map(({ path, name, key }) => (
            <a
              href={`#/${path}`}
              aria-current={path === page && 'page'}
              aria-keyshortcuts={key}
              title={`Key: ${key}`}
            >
              {name}
              {path === '' && waiting > 0 && <span class="count">{waiting}</span>}
            </a>
          ))}
        </nav>
      </header>
      <main>
        {connection === 'down' ? <ServerDown /> : overview && <EngineDown {...overview} />}
        {!id && <Problem text={error} />}
        {content()}
      </main>
    </>
  );
}

function followShortcut(event: KeyboardEvent): void {
  const page = PAGES.find(({ key }) => key === event.key);
  if (!page || event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target instanceof Element && event.target.matches('input, textarea, select');
  // Someone who is writing may have lost the focus without noticing.
  const hasDraft = [...document.querySelectorAll('textarea')].some(({ value }) => value.trim());
  if (isTyping || hasDraft) return;
  event.preventDefault();
  location.hash = `#/${page.path}`;
}

await keepToken();
keepScrollPosition();
keepFocus();
addEventListener('keydown', followShortcut);
render(<App />, document.body);
