// What the page says when it cannot show things as they are.
import type { VNode } from 'preact';
import { hasEnded } from '../../../workflows/protocol/status.ts';
import { plural } from '../../../workflows/protocol/text.ts';
import type { Overview } from '../routes/overview.ts';
import { useSubmission } from './hooks.ts';
import { Problem } from './parts.tsx';
import { post } from './server.ts';

export function ServerDown(): VNode {
  return (
    <Problem text="No answer from belay ui, so this page may be out of date. Sessions go on without it." />
  );
}

export function EngineDown({ isEngineDown, sessions }: Overview): VNode | null {
  const { busy, error, run } = useSubmission();
  const { length } = sessions.filter(({ state }) => !hasEnded(state));
  if (!isEngineDown || length === 0) return null;
  return (
    <div class="card notice" role="status">
      <div class="spread">
        <p>The engine is down, so {plural(length, 'unfinished session')} cannot go on.</p>
        <fieldset disabled={busy}>
          <button onClick={() => run(() => post('/engine', {}))}>
            {busy ? 'Starting…' : 'Start the engine'}
          </button>
        </fieldset>
      </div>
      <Problem text={error} />
    </div>
  );
}

export function SignedOut(): VNode {
  return (
    <main>
      <div class="narrow card">
        <h1>This browser is not signed in</h1>
        <p>
          Run <code>belay ui</code> on the machine that has your sessions, and open the link that it prints.
        </p>
      </div>
    </main>
  );
}
