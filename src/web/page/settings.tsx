import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Configuration } from '../../../workflows/protocol/configuration.ts';
import type { Effort } from '../../../workflows/protocol/options.ts';
import type { Status } from '../../../workflows/protocol/status.ts';
import type { FieldName } from '../labels.ts';
import type { Ordered } from '../routes/request.ts';
import { type FieldProps, SelectField, TextField } from './field.tsx';
import { usePolled, useSubmission } from './hooks.ts';
import { useKept } from './kept.ts';
import { Problem, submitting } from './parts.tsx';
import { post, sessionPath } from './server.ts';
import { MODES, isCount, wantCount } from './start-form.ts';

const EFFORTS: Effort[] = ['low', 'medium', 'high', 'xhigh', 'max'];

type Name = keyof Configuration & FieldName;
type Edits = Partial<Record<Name, string>>;
type Bind = (name: Name, hint?: string) => FieldProps;

/** What can change once work has begun. A field that has not been touched follows the value in force. */
export function Settings({ status }: { status: Status }): VNode {
  const path = `${sessionPath(status.id)}/settings`;
  const { value: current, error: loadError } = usePolled<Configuration>(path);
  const [edits, keep] = useKept<Edits>(`settings ${status.id}`, {});
  const [sent, setSent] = useState<Ordered & { edits: Edits }>();
  const { busy, error, run } = useSubmission();
  if (!current) return <Problem text={loadError} />;

  const inForce = (name: Name): string => String(current[name] ?? '');
  const differing = (values: Edits): Edits =>
    filter(values, (name, value) => value.trim() !== inForce(name).trim());
  const changed = differing(edits);
  const hasChanges = Object.keys(changed).length > 0;
  const queued = sent?.outcome === 'queued' ? differing(sent.edits) : {};
  const isQueued = Object.keys(queued).length > 0;
  const problems = findProblems(changed);
  const bind: Bind = (name, hint) => ({
    name,
    hint: name in queued ? <span class="warning">Queued: {queued[name] || 'none'}</span> : hint,
    value: edits[name] ?? inForce(name),
    problem: problems[name],
    onChange: (value) => keep((earlier) => ({ ...earlier, [name]: value })),
  });

  function save(): void {
    if (!hasChanges || Object.values(problems).some(Boolean)) return;
    run(async () => {
      setSent({ ...(await post<Ordered>(path, toConfiguration(changed))), edits: changed });
      keep((now) => filter(now, (name, value) => value !== edits[name]));
    });
  }

  return (
    <form class="form" aria-label="Settings" onSubmit={submitting(save)}>
      <Fields bind={bind} isCampaign={status.units !== undefined} hasEffort={current.effort !== undefined} />
      <Problem text={error} />
      <fieldset>
        <button class="primary" disabled={busy || !hasChanges}>
          {busy ? 'Saving…' : 'Save changes'}
        </button>
        {hasChanges && (
          <button type="button" onClick={() => keep(() => ({}))}>
            Discard
          </button>
        )}
        <p role="status" class={isQueued ? 'warning' : 'good'}>
          {isQueued ? 'The change will follow the work in hand.' : sent && !hasChanges && 'Saved.'}
        </p>
      </fieldset>
    </form>
  );
}

interface FieldsProps {
  bind: Bind;
  isCampaign: boolean;
  /** An effort that has been set can be changed, but not taken back. */
  hasEffort: boolean;
}

function Fields({ bind, isCampaign, hasEffort }: FieldsProps): VNode {
  const command = (name: Name, hint: string, placeholder = 'none'): VNode => (
    <TextField {...bind(name, hint)} kind="lines" placeholder={placeholder} />
  );
  const efforts = [...(hasEffort ? [] : [['', "the model's default"]]), ...EFFORTS.map((effort) => [effort])];
  return (
    <>
      {command('verify', 'The work must pass it. After a change, what is done is checked again.')}
      {isCampaign && command('verifyUnit', 'Runs before a unit may land. {unit} stands for its name.')}
      {isCampaign && command('finalVerify', 'Only the finished branch must pass it.')}
      {command('setup', 'Prepares the workspace. After a change, it runs again.', 'automatic')}
      <div class="columns">
        <TextField {...bind('model')} />
        <SelectField {...bind('effort')} options={efforts} />
        {isCampaign ? (
          <TextField {...bind('parallel')} kind="number" />
        ) : (
          <SelectField {...bind('mode')} options={MODES} />
        )}
      </div>
    </>
  );
}

function findProblems({ model, parallel }: Edits): Edits {
  return {
    model: model?.trim() === '' ? 'Name a model.' : undefined,
    parallel: parallel === undefined || isCount(Number(parallel), 1) ? undefined : wantCount(1),
  };
}

function toConfiguration(edits: Edits): Configuration {
  return Object.fromEntries(
    Object.entries(edits).map(([name, value]) => [name, name === 'parallel' ? Number(value) : value.trim()]),
  );
}

function filter(edits: Edits, keeps: (name: Name, value: string) => boolean): Edits {
  return Object.fromEntries(Object.entries(edits).filter(([name, value]) => keeps(name as Name, value)));
}
