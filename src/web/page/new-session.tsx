import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Mode } from '../../../workflows/protocol/options.ts';
import type { Overview } from '../routes/overview.ts';
import type { StartBody } from '../routes/start.ts';
import { useSubmission } from './hooks.ts';
import { Problem, field, sessionLink, submitOnModEnter, submitting } from './parts.tsx';
import { post } from './server.ts';

export function NewSession({ folder, sessions }: Overview): VNode {
  const { busy, error, run } = useSubmission();
  const task = useRef<HTMLTextAreaElement>(null);
  useEffect(() => task.current?.focus(), []);
  const start = (form: HTMLFormElement): void =>
    run(
      async () => (location.hash = sessionLink((await post<{ id: string }>('/sessions', bodyOf(form))).id)),
    );

  return (
    <form class="narrow stack" onSubmit={submitting(start)}>
      <h1>New session</h1>
      <label>
        Task
        <textarea name="task" class="tall" required ref={task} onKeyDown={submitOnModEnter} />
      </label>
      <label>
        Repository
        <input name="repo" required list="repos" defaultValue={folder} />
      </label>
      <datalist id="repos">
        {[...new Set(sessions.map(({ repo }) => repo))].map((repo) => (
          <option value={repo} />
        ))}
      </datalist>
      <div class="columns">
        <label>
          Verify command
          <input name="verify" placeholder="as configured" autocapitalize="off" spellcheck={false} />
        </label>
        <label>
          Mode
          <select name="mode">
            <option value="">as configured</option>
            <option value="auto">auto: works by itself</option>
            <option value="ask">ask: before each change</option>
            <option value="plan">plan: proposes first</option>
          </select>
        </label>
        <label>
          Budget in dollars
          <input name="usd" type="number" min={0} step="any" placeholder="as configured" />
        </label>
      </div>
      <label class="check">
        <input name="review" type="checkbox" /> Let me review the result
      </label>
      <Problem text={error} />
      <div>
        <button class="primary" disabled={busy}>
          {busy ? 'Starting…' : 'Start'}
        </button>
      </div>
    </form>
  );
}

/** What is left blank comes from the configuration. */
function bodyOf(form: HTMLFormElement): StartBody {
  const usd = field(form, 'usd');
  return {
    task: field(form, 'task'),
    repo: field(form, 'repo'),
    verify: field(form, 'verify') || undefined,
    mode: (field(form, 'mode') as Mode | '') || undefined,
    review: field(form, 'review') ? true : undefined,
    budget: usd ? { usd: Number(usd) } : undefined,
  };
}
