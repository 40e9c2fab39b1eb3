import { type Command, Option } from 'commander';
import { plural } from '../../../workflows/protocol/text.ts';
import { groupParked } from '../../client/failures.ts';
import type { Session } from '../../client/session.ts';
import { SHOWN_STATES, type ShownState, shownState } from '../../client/unit-wording.ts';
import type { Unit } from '../../client/units.ts';
import { define, type JsonFlag } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { out } from '../output.ts';
import { unitListView } from '../views/units.ts';
import { confirm, whatNext } from './steer.ts';

export function units(program: Command): void {
  define(
    program,
    'units <id>',
    "list a campaign's units, and group the parked ones by how they failed",
    'belay units to-esm --state parked',
  )
    .addOption(new Option('--state <state>', 'only the units in this state').choices(SHOWN_STATES))
    .action((id: string, { json, state }: JsonFlag & { state?: ShownState }) =>
      withSession(id, async (session) => {
        const all = await session.units();
        if (all.length === 0) {
          const { requireCampaign } = await import('../../client/choose-units.ts');
          requireCampaign(await session.status());
        }
        const shown = all.filter((unit) => !state || shownState(unit) === state);
        if (json) out.json(asJson(shown));
        else if (shown.length > 0) out.print(unitListView(session.id, shown));
        else out.print(state ? `No unit is ${state}.` : 'It has no units yet.');
      }),
    );
}

export function retry(program: Command): void {
  define(
    program,
    'retry <id> [units...]',
    'have units of a campaign done again, by default the parked ones',
    'belay retry to-esm --message "import JSON with { type: \'json\' }"',
    'belay retry to-esm src/a.js src/b.js',
  )
    .option('--message <text>', 'what to do differently')
    .action((id: string, names: string[], flags: JsonFlag & { message?: string }) =>
      withSession(id, async (session) => {
        const outcome = await session.retry(orParked(names), { message: flags.message });
        await confirmChoice(session, flags, outcome, `Trying ${describe(names)} again.`);
      }),
    );
}

export function skip(program: Command): void {
  define(
    program,
    'skip <id> [units...]',
    'leave units of a campaign out, by default the parked ones',
    'belay skip to-esm src/legacy.js',
  ).action((id: string, names: string[], flags: JsonFlag) =>
    withSession(id, async (session) => {
      await confirmChoice(session, flags, await session.skip(orParked(names)), `Skipped ${describe(names)}.`);
    }),
  );
}

/** `reason` is the word that a unit's own status has for its note. */
function asJson(list: Unit[]): object[] {
  const groups = new Map(
    groupParked(list).flatMap(({ failure, units }) => units.map((unit) => [unit, failure] as const)),
  );
  return list.map((unit) => ({ ...unit, reason: unit.note, group: groups.get(unit) }));
}

function orParked(names: string[]): string[] | undefined {
  return names.length > 0 ? names : undefined;
}

function describe(names: string[]): string {
  return names.length > 0 ? plural(new Set(names).size, 'unit') : 'the parked units';
}

function confirmChoice(
  session: Session,
  flags: JsonFlag,
  outcome: 'accepted' | 'queued',
  done: string,
): Promise<void> {
  const line = outcome === 'accepted' ? done : 'The campaign has it, but has not acted on it yet.';
  return confirm(session, flags, (status) => [line, ' ', whatNext(status)]);
}
