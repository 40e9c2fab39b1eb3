import { type VNode, render } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Overview } from '../routes/overview.ts';
import { useAddress } from './address.ts';
import { usePolled, useTask } from './hooks.ts';
import { Inbox } from './inbox.tsx';
import { NewSession } from './new-session.tsx';
import { Problem } from './parts.tsx';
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
  const { value: overview, error } = usePolled<Overview>('/overview');
  const waiting = overview?.inbox.length ?? 0;
  useEffect(() => void (document.title = waiting > 0 ? `(${waiting}) Belay` : 'Belay'), [waiting]);
  useEffect(() => scrollTo(0, 0), [page, id]);
  useTask((signal) => addEventListener('keydown', followShortcut, { signal }), []);

  function content(): VNode | undefined {
    if (page === 'sessions' && id) return <SessionPage key={id} id={id} tab={tab} />;
    if (!overview) return undefined;
    if (page === 'sessions') return <SessionList sessions={overview.sessions} />;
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
        {!id && <Problem text={error} />}
        {content()}
      </main>
    </>
  );
}

function followShortcut(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.matches('input, textarea, select');
  const page = PAGES.find(({ key }) => key === event.key);
  if (!page || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  location.hash = `#/${page.path}`;
}

keepToken();
render(<App />, document.body);
