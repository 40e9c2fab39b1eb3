import { plainMarkdown as plain } from '../../activities/system/markdown.ts';
import { formatSpend } from '../../workflows/protocol/budget.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { describeProof } from '../../workflows/protocol/proof.ts';
import { describeChange } from '../../workflows/protocol/setting-changes.ts';
import type { Status } from '../../workflows/protocol/status.ts';
import { oneLine, plural, visible } from '../../workflows/protocol/text.ts';
import { accountsOf, warningsOf } from './accounts.ts';
import { withoutAdvice } from './advice.ts';
import { groupParked } from './failures.ts';
import { shownState } from './unit-wording.ts';
import type { Unit } from './units.ts';
import type { Changes } from './work.ts';

const FILES_LISTED = 100;
const UNITS_LISTED = 50;

/** Fits one of Belay's own messages to the audience. */
type Reword = (message: string) => string;

/** Those who read a report on a forge do not have the session, so advice for the command line is no use to them. */
export type Audience = 'user' | 'forge';

/** Markdown for a pull request's body. Text from people, models and repositories cannot act as markup. */
export function renderReport(
  status: Status,
  changes: Changes | undefined,
  events: SessionEvent[],
  units: Unit[] = [],
  audience: Audience = 'user',
): string {
  const reword: Reword = audience === 'forge' ? withoutAdvice : (message) => message;
  const { id, task, steps, minutes, model, spent } = status;
  const sections = {
    Proof: status.proof
      ? describeProof(status.proof)
          .map(({ text }) => proofItem(text))
          .join('\n')
      : 'None: the files as they are now have not passed the checks.',
    Task: quote(
      [task, ...events.flatMap((event) => (event.type === 'message' ? event.text : []))].join('\n\n'),
    ),
    Result: describeResults(status, events, reword),
    'What changed': describeChanges(changes),
    ...unitSections(units, reword),
    'What was checked':
      list(checks(events, status)) || 'Nothing: no verify command, judge or review has run.',
    'Settings that were changed': list(events.flatMap(settingChanges)),
    Notes: list(warningsOf(status, events).map((text) => plain(oneLine(reword(text), 600)))),
    Cost: `${formatSpend(spent)} · ${plural(steps, 'step')} · ${minutes.toFixed(1)} minutes · ${code(model)}`,
  };
  const body = Object.entries(sections).flatMap(([title, text]) =>
    text ? `## ${title}\n\n${text.trim()}` : [],
  );
  return `${[...body, `Belay-Session: ${code(id)}`].join('\n\n')}\n`;
}

function describeResults(status: Status, events: SessionEvent[], reword: Reword): string {
  const { state, units } = status;
  // Belay itself words the result of a campaign, and the agent that of a session.
  const result = units ? reword(status.result ?? '') : (status.result ?? '');
  const accounts = accountsOf({ ...status, result }, events).map(quote);
  const unfinished = state === 'done' ? [] : [`**Not finished: ${state}.**\n\n${quote(result)}`];
  return [...accounts, ...unfinished].join('\n\nThen:\n\n');
}

/** A finding is an item of the list within. */
function proofItem(text: string): string {
  return `${text.startsWith('- ') ? '  ' : '- '}${plain(oneLine(text, Infinity))}`;
}

function unitSections(units: Unit[], reword: Reword): Record<string, string> {
  const someUnits = (items: string[]): string => {
    const more = items.length - UNITS_LISTED;
    const rest = more > 0 ? [reword(`and ${more} more, which \`belay units\` lists`)] : [];
    return list([...items.slice(0, UNITS_LISTED), ...rest]);
  };
  const missing = units.filter(({ state }) => state !== 'landed');
  // Where not all can be named, the groups still account for every parked unit.
  const groups = missing.length > UNITS_LISTED ? groupParked(missing) : [];
  return {
    Units: list(sumUpUnits(units.filter(({ solo }) => !solo))),
    'Units that did not land': someUnits(
      missing.map(({ name, state, note }) => `${code(name)} (${state})${note ? `: ${plain(note)}` : ''}`),
    ),
    'How the parked units failed': someUnits(
      groups.map(({ failure, units: { length } }) => `${plural(length, 'unit')}: ${plain(failure)}`),
    ),
    'Units that changed nothing': someUnits(
      units.filter((unit) => shownState(unit) === 'unchanged').map(({ name }) => code(name)),
    ),
    'Units that landed only together': someUnits([
      ...new Set(
        units.flatMap(({ name, landedWith }) =>
          landedWith?.length ? [...new Set([name, ...landedWith])].sort().map(code).join(', ') : [],
        ),
      ),
    ]),
    'Units that changed files beyond their own': someUnits(
      units.flatMap(({ name, strayed }) => (strayed ? `${code(name)}: ${strayed.map(code).join(', ')}` : [])),
    ),
  };
}

function sumUpUnits(units: Unit[]): string[] {
  if (units.length === 0) return [];
  const landed = units.filter((unit) => shownState(unit) === 'landed');
  const counts = {
    'landed by script, with no model call': landed.filter(({ byScript }) => byScript),
    'landed only together with others': landed.filter(({ landedWith }) => landedWith?.length),
    'escalated to another model': units.filter(({ escalated }) => escalated),
    'changed nothing': units.filter((unit) => shownState(unit) === 'unchanged'),
    'did not land': units.filter(({ state }) => state !== 'landed'),
  };
  return [
    `${landed.length} of ${units.length} landed a change`,
    ...Object.entries(counts).flatMap(([what, { length }]) => (length > 0 ? `${length} ${what}` : [])),
  ];
}

function describeChanges(changes: Changes | undefined): string {
  if (!changes?.files) return 'No files changed.';
  const { files, insertions, deletions, paths } = changes;
  const items = paths.slice(0, FILES_LISTED).map(({ path, status }) => `${code(path)} (${status})`);
  if (paths.length > FILES_LISTED) items.push(`and ${paths.length - FILES_LISTED} more`);
  return `${plural(files, 'file')} changed, +${insertions} −${deletions}\n\n${list(items)}`;
}

function settingChanges(event: SessionEvent): string[] {
  if (event.type !== 'configured') return [];
  const when = `${event.time.slice(0, 19).replace('T', ' ')} UTC`;
  const who = event.by ? `, by ${plain(oneLine(event.by, 200))}` : '';
  return event.changes.map((change) => `${when}${who}: ${describeChange(change, code)}`);
}

/** The last outcome of each check, which a later change to the files makes stale. */
function checks(events: SessionEvent[], { id, units }: Status): string[] {
  const isCampaign = units !== undefined;
  const parts: string[] = [];
  const outcomes = new Map<string, string>();
  const baselines = new Map<string, string>();
  let checkpoint: string | undefined;
  const stale = new Set<string>();
  const record = (name: string, outcome: string): void => {
    outcomes.set(name, outcome);
    stale.delete(name);
  };
  for (const event of events) {
    if (event.type === 'check-ended' && !['setup', 'evidence', 'audit'].includes(event.check)) {
      const verdict = event.passed ? 'passed' : 'failed';
      const { check, command } = event;
      const before = check === 'verify' ? baselines.get(command) : undefined;
      if (event.baseline)
        baselines.set(command, `${event.midway ? 'when it was set' : 'before the work'} it ${verdict}`);
      // A scripted unit's own check says nothing of the branch.
      else if (event.units && !before) continue;
      else if (check === 'judge') record('judge', `The judge's verdict: ${verdict}`);
      // A tree that was red never reached a campaign's branch.
      else if (event.passed || !(isCampaign && before)) {
        const what = `${check === 'hook' ? 'The hook ' : ''}${code(command)}`;
        record(`${check} ${command}`, `${what} ${verdict}${before ? ` (${before})` : ''}`);
      }
    } else if (event.type === 'decision' && event.request.kind === 'review') {
      // A canary, a unit and a finding are each reviewed for their own part alone.
      const { summary } = event.request;
      const isWhole = summary.startsWith('Review the result') && event.session === id;
      const what = `${event.decision === 'allow' ? 'Accepted' : 'Sent back'} by ${plain(event.by)}`;
      if (isWhole) record('review', what);
      else
        parts.push(
          `${code(oneLine(summary, 200))}: ${what.replace(/^./, (letter) => letter.toLowerCase())}, for that part alone`,
        );
    } else if (event.type === 'units' && event.state === 'landed') {
      if (outcomes.has('review')) stale.add('review');
    } else if (event.type === 'rewound' || (event.type === 'checkpoint' && event.checkpoint !== checkpoint)) {
      checkpoint = event.type === 'checkpoint' ? event.checkpoint : undefined;
      for (const name of outcomes.keys()) stale.add(name);
    }
  }
  const latest = [...outcomes].map(([name, text]) =>
    stale.has(name) ? `${text}, but files have changed since` : text,
  );
  return [...latest, ...parts];
}

function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Keeps the text's own emphasis, lists and code, but nothing that embeds, hides or outlasts the quote. */
function quote(text: string): string {
  return plain(text.trim()).replace(/^(?=.|\n)/gm, '> ');
}

function code(text: string): string {
  const line = visible(text).replaceAll('\n', ' ');
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}
