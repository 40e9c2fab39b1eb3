import { clip, oneLine } from '../../workflows/protocol/text.ts';
import { defuse } from '../system/defuse.ts';

const SUBJECT_LENGTH = 72;
/** A long name or template makes the subject longer, rather than leave less of the summary than this. */
const SHORTEST_SUMMARY = 24;
const SESSION_LENGTH = 1000;

/** `{unit}` with the punctuation that sets it off, as in `fix({unit}): `, `[{unit}] ` and `{unit}: `. */
const UNIT_WITH_PUNCTUATION = /\(\{unit\}\)|\[\{unit\}\]|^\{unit\}\s*[:-]|\/?\{unit\}/g;

export interface CommitFacts {
  /** With a `unit`, the campaign's task, in which `{unit}` stands for it. */
  task: string;
  /** What the agent says of its work. */
  account: string;
  session: string;
  unit?: string;
  /** The setting `commit.subject`. */
  template?: string;
}

/** The task's first line as the subject, and the agent's account of the work as the body. */
export function commitMessage(facts: CommitFacts): string {
  const unit = facts.unit === undefined ? '' : `Belay-Unit: ${flat(facts.unit)}\n`;
  const trailers = `${unit}Belay-Session: ${oneLine(facts.session, SESSION_LENGTH)}`;
  // The task is the user's own words, which may close or mention what they like.
  const parts = [subjectOf(facts), defuse(facts.account.replaceAll('\0', '').trim()), trailers];
  return `${parts.filter(Boolean).join('\n\n').replaceAll('\0', '')}\n`;
}

export function subjectOf({ task, unit, template }: Pick<CommitFacts, 'task' | 'unit' | 'template'>): string {
  const line = flat(task.trim().split('\n', 1)[0] ?? '').replace(/^#+\s*|\.$/g, '');
  // A template has a style of its own, which is often lower case.
  const summary = template ? line : line.replace(/^[a-z](?=[a-z]+ )/, (letter) => letter.toUpperCase());
  const form = template ?? '{summary}';
  if (unit === undefined) return fill(form.replace(UNIT_WITH_PUNCTUATION, ''), summary);

  const name = flat(unit);
  const whole = summary.replaceAll('{unit}', () => name);
  const subject = fill(form, whole, name);
  // It is not enough that the name occurs: `a` does in most subjects.
  const upToName = summary.includes('{unit}') && summary.slice(0, summary.indexOf('{unit}')) + name;
  const isNamed = form.includes('{unit}') || (upToName && subject.includes(upToName));
  return isNamed ? subject : fill(`${form} ({unit})`, whole, name);
}

/** Only the summary is cut to fit. One pass, so that a placeholder in a task or a name stays text. */
function fill(form: string, summary: string, unit = ''): string {
  const withSummary = (text: string): string =>
    form.replace(/\{(unit|summary)\}/g, (_, name) => (name === 'unit' ? unit : text));
  const room = Math.max(SUBJECT_LENGTH - withSummary('').length, SHORTEST_SUMMARY);
  return flat(withSummary(clip(summary, room)));
}

function flat(text: string): string {
  return oneLine(text, Infinity);
}
