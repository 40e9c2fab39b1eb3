// The fields of a form, each with its label, its hint and what is wrong with it.
import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { type FieldName, LABELS } from '../labels.ts';
import { submitOnModEnter } from './parts.tsx';

export interface FieldProps {
  name: FieldName;
  value: string;
  onChange: (value: string) => void;
  hint?: ComponentChildren;
  problem?: string;
}

interface TextProps extends FieldProps {
  /** `code` is a command, a path or a name. `prose` and `lines` of code grow with their text. */
  kind?: 'code' | 'number' | 'lines' | 'prose';
  placeholder?: string;
  suggestions?: string[];
}

/** A phone must not correct a command. */
const AS_CODE = { class: 'code', autocapitalize: 'off', autocomplete: 'off', spellcheck: false } as const;

export function TextField({ kind = 'code', placeholder, suggestions, ...field }: TextProps): VNode {
  const id = useId();
  const control = { ...controlOf(id, field), placeholder };
  const list = suggestions && `${id}-list`;
  return (
    <Labelled id={id} {...field}>
      {kind === 'prose' && <textarea {...control} class="tall" onKeyDown={submitOnModEnter} />}
      {kind === 'lines' && <textarea {...control} {...AS_CODE} rows={1} onKeyDown={submitOnModEnter} />}
      {/* Not `type="number"`, which drops what it cannot read, and then says that the field is empty. */}
      {kind === 'number' && <input {...control} inputMode="decimal" autocomplete="off" />}
      {kind === 'code' && <input {...control} {...AS_CODE} list={list} />}
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((value) => (
            <option value={value} />
          ))}
        </datalist>
      )}
    </Labelled>
  );
}

/** `options` are pairs of a value and its words. */
export function SelectField({ options, ...field }: FieldProps & { options: string[][] }): VNode {
  const id = useId();
  return (
    <Labelled id={id} {...field}>
      <select {...controlOf(id, field)}>
        {options.map(([value, words = value]) => (
          <option value={value}>{words}</option>
        ))}
      </select>
    </Labelled>
  );
}

interface ChoiceProps<Value> {
  legend: string;
  value: Value;
  onChange: (value: Value) => void;
  options: { value: Value; title: string; about: string }[];
}

/** One of a few, side by side. */
export function Choice<Value extends string>({
  legend,
  value,
  onChange,
  options,
}: ChoiceProps<Value>): VNode {
  const group = useId();
  return (
    <fieldset class="choice" aria-label={legend}>
      {options.map((option) => (
        <label>
          <input
            type="radio"
            name={group}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          <strong>{option.title}</strong>
          <span class="quiet">{option.about}</span>
        </label>
      ))}
    </fieldset>
  );
}

/** Takes the keyboard to a field, such as the first that is wrong. */
export function focusField(form: HTMLFormElement | null, name: string): void {
  form?.querySelector<HTMLElement>(`[name="${name}"]`)?.focus();
}

function Labelled({
  id,
  name,
  hint,
  problem,
  children,
}: FieldProps & { id: string; children: ComponentChildren }): VNode {
  return (
    <div class="field">
      <label for={id}>{LABELS[name]}</label>
      {children}
      <div id={`${id}-about`}>
        {problem ? (
          <p class="bad" role="alert">
            {problem}
          </p>
        ) : (
          hint && <p class="quiet">{hint}</p>
        )}
      </div>
    </div>
  );
}

function controlOf(id: string, { name, value, onChange, problem }: FieldProps) {
  return {
    id,
    name,
    value,
    'aria-describedby': `${id}-about`,
    'aria-invalid': problem !== undefined,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
}
