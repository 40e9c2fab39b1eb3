import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Overview } from '../routes/overview.ts';
import { Listing } from './campaign/listing.tsx';
import { Choice, type FieldProps, SelectField, TextField, focusField } from './field.tsx';
import { useSubmission } from './hooks.ts';
import { useKept } from './kept.ts';
import { Problem, sessionLink, submitting } from './parts.tsx';
import { post } from './server.ts';
import {
  BLANK_FORM,
  MODES,
  type StartForm,
  type TextName,
  findProblems,
  modeOf,
  toCampaignBody,
  toListingBody,
  toSessionBody,
} from './start-form.ts';

const CONFIGURED = 'as configured';

interface Section {
  form: StartForm;
  change: (fields: Partial<StartForm>) => void;
  bind: (name: TextName) => FieldProps;
}

export function NewSession({ folder, sessions }: Overview): VNode {
  const [typed, keep] = useKept<Partial<StartForm>>('new', {});
  const [wasTried, setTried] = useState(false);
  const { busy, error, run } = useSubmission();
  const element = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => focusField(element.current, 'task'), []);

  const form = { ...BLANK_FORM, repo: folder, ...typed };
  const isCampaign = form.kind === 'campaign';
  const problems = findProblems(form);
  const change: Section['change'] = (fields) => keep((earlier) => ({ ...earlier, ...fields }));
  const bind: Section['bind'] = (name) => ({
    name,
    value: form[name],
    problem: wasTried ? problems[name] : undefined,
    onChange: (value) => change({ [name]: value }),
  });

  function start(): void {
    const [wrong] = Object.keys(problems);
    setTried(wrong !== undefined);
    if (wrong) return focusField(element.current, wrong);
    run(async () => {
      const [path, body] = isCampaign
        ? ['/campaigns', toCampaignBody(form)]
        : ['/sessions', toSessionBody(form)];
      const { id } = await post<{ id: string }>(path, body);
      location.hash = sessionLink(id);
      // A task that was edited during the start is a draft of the next.
      keep((now) => (now.task === typed.task ? { repo: now.repo } : now));
    });
  }

  return (
    <form class="narrow form" ref={element} onSubmit={submitting(start)}>
      <h1>New {form.kind}</h1>
      <Choice
        legend="What to start"
        value={form.kind}
        onChange={(kind) => change({ kind })}
        options={[
          { value: 'session', title: 'Session', about: 'One agent does one task.' },
          { value: 'campaign', title: 'Campaign', about: 'One task for many files, landed on one branch.' },
        ]}
      />
      <TextField
        {...bind('task')}
        kind="prose"
        placeholder={isCampaign ? 'Convert {unit} to ESM' : 'Fix the failing tests'}
        hint={
          isCampaign && [
            <code>{'{unit}'}</code>,
            " stands for each unit's name, here, in the script and in the quick check.",
          ]
        }
      />
      <TextField {...bind('repo')} suggestions={[...new Set(sessions.map(({ repo }) => repo))]} />
      {isCampaign && <UnitFields form={form} change={change} bind={bind} />}
      <Options form={form} change={change} bind={bind} />
      <Problem text={error} />
      <div>
        <button class="primary" disabled={busy}>
          {busy ? 'Starting…' : `Start ${form.kind}`}
        </button>
      </div>
    </form>
  );
}

function UnitFields({ form, change, bind }: Section): VNode {
  const { source } = form;
  return (
    <section class="form">
      <h2>Units</h2>
      <Choice
        legend="Where the units come from"
        value={source}
        onChange={(source) => change({ source })}
        options={[
          { value: 'each', title: 'A glob', about: 'Each file that matches.' },
          { value: 'eachFrom', title: 'A command', about: 'Each line that it prints.' },
          { value: 'planner', title: 'A planner', about: 'It proposes, and you approve.' },
        ]}
      />
      {source === 'each' && (
        <TextField
          {...bind('each')}
          kind="lines"
          placeholder="src/**/*.js"
          hint="One glob a line. One that starts with ! leaves files out."
        />
      )}
      {source === 'eachFrom' && (
        <TextField
          {...bind('eachFrom')}
          placeholder="git grep -l moment"
          hint="It runs in your checkout, as if you had typed it there."
        />
      )}
      {source !== 'planner' && (
        <>
          <Listing key={source} body={toListingBody(form)} isCommand={source === 'eachFrom'} />
          <TextField
            {...bind('script')}
            placeholder="npx jscodeshift -t codemod.js {unit}"
            hint="Optional. An agent takes over only the units that it fails on."
          />
        </>
      )}
    </section>
  );
}

function Options({ form, change, bind }: Section): VNode {
  const isCampaign = form.kind === 'campaign';
  const toggle = (name: 'review' | 'pr', words: string): VNode => (
    <label class="check">
      <input type="checkbox" checked={form[name]} onChange={() => change({ [name]: !form[name] })} />
      {words}
    </label>
  );
  return (
    <section class="form">
      <h2>Options</h2>
      <div class="columns">
        <TextField {...bind('verify')} placeholder={CONFIGURED} hint="The work must pass it." />
        <SelectField
          {...bind('mode')}
          value={modeOf(form) ?? ''}
          options={[['', CONFIGURED], ...MODES.filter(([mode]) => !isCampaign || mode !== 'plan')]}
        />
        <TextField
          {...bind('usd')}
          kind="number"
          placeholder={CONFIGURED}
          hint={isCampaign && 'For all units together.'}
        />
        {isCampaign && (
          <>
            <TextField {...bind('verifyUnit')} placeholder="none" hint="Runs before a unit may land." />
            <TextField {...bind('parallel')} kind="number" placeholder="4" />
            <TextField
              {...bind('canary')}
              kind="number"
              placeholder="3, if there are over 20"
              hint="You see the first results. 0 never asks."
            />
          </>
        )}
      </div>
      <div class="stack">
        {toggle('review', 'Let me review the result')}
        {toggle('pr', 'Open a pull request when done')}
      </div>
    </section>
  );
}
