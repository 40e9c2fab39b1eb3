import { join } from 'node:path';
import type { ListedUnit, UnitList } from '../../workflows/protocol/campaign.ts';
import { durationMs } from '../../workflows/protocol/options.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip, oneLine, plural, someOf } from '../../workflows/protocol/text.ts';
import { RERUNS_WHEN_LOST } from '../jobs/checks/check.ts';
import { howItEnded, runCommand, succeeded } from '../jobs/command.ts';
import { policyOf } from '../jobs/policy.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import { operations } from '../jobs/runner.ts';
import type { CommandResult } from '../runner/jobs.ts';
import { campaignOf } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord } from '../store/sessions.ts';
import { getJson, ifDamaged, putJson } from '../store/store.ts';
import { storeDetail } from '../store/transcript/results.ts';
import { PROPOSALS, UNITS_A_PAGE, readList, saveList, type Proposal } from '../store/units.ts';
import { shellQuote } from '../system/shell-quote.ts';
import { linesOf, matchFiles, toUnits } from './listing.ts';

// The activities that read and extend a campaign's list of units.

const NAMES_LEFT = 20;

export async function listUnits(
  { store }: Work,
  { list, from }: InputOf<'listUnits'>,
): OutcomeOf<'listUnits'> {
  const page = (await readList(store, list)).slice(from, from + UNITS_A_PAGE);
  return { units: page.map(({ name, after }) => ({ name, after })) };
}

export async function readProposal(work: Work): OutcomeOf<'readProposal'> {
  const { store, session } = work;
  const proposal = await store.get<Proposal>(PROPOSALS, session.uuid);
  if (!proposal) return {};
  const { conventions, planner, ...list } = proposal;
  const describe = ({ name, after, detail, files = [] }: ListedUnit, index: number): string => {
    const needs = after.length > 0 ? ` (after ${after.map((other) => other + 1).join(', ')})` : '';
    const lines = [`${index + 1}. ${name}${needs}`, detail, files.length > 0 && `Files: ${files.join(', ')}`];
    return lines.filter(Boolean).join('\n   ');
  };
  const analysis = planner && (await getRecord(store, planner).catch(ifDamaged))?.status.result;
  const sections = [
    (await readList(store, list.hash)).map(describe).join('\n'),
    conventions && `Conventions, which every unit gets:\n${conventions}`,
    analysis && `The planner's analysis:\n${analysis}`,
  ];
  const shown = await storeDetail(work, sections.filter(Boolean).join('\n\n'));
  return {
    proposal: {
      list,
      request: { kind: 'plan', summary: `Approve ${plural(list.total, 'unit')}?`, isPlain: true, ...shown },
    },
  };
}

export async function relist(work: Work, { list, base, checkpoint }: InputOf<'relist'>): OutcomeOf<'relist'> {
  const { each } = campaignOf(work.spec);
  const known = await readList(work.store, list);
  // The base's files, not the tip's: what the units have made is no new work.
  const found = each
    ? await matchFiles(work.spec.workspace.repo, each, base)
    : await runListing(work, checkpoint);
  if (typeof found === 'string') work.log.note(`No units were added, because ${found}.`, 'warning');
  return { list: await extendList(work, known, typeof found === 'string' ? [] : found) };
}

export async function sweep(work: Work, { list, tip, earlier }: InputOf<'sweep'>): OutcomeOf<'sweep'> {
  const { store, spec } = work;
  const [units, found] = await Promise.all([readList(store, list), runListing(work, tip)]);
  if (typeof found === 'string') {
    const summary = `What is left is not known, because ${found}.`;
    work.log.note(summary, 'warning');
    return {
      listing: { tip, hash: earlier, summary },
      list: { hash: list, total: units.length },
      known: [],
      gained: false,
    };
  }
  const left = new Set(found);
  const before = earlier ? await getJson<string[]>(store, earlier) : units.map(({ name }) => name);
  const names =
    left.size > 0 ? `still lists ${left.size}: ${someOf([...left], NAMES_LEFT)}` : 'lists nothing more';
  const summary = clip(
    `\`${oneLine(campaignOf(spec).eachFrom ?? '', TEXT_LIMITS.summary)}\` ${names}.`,
    TEXT_LIMITS.task,
  );
  return {
    listing: { tip, hash: await putJson(store, [...left]), summary },
    list: await extendList(work, units, found),
    known: units.flatMap(({ name }, index) => (left.has(name) ? index : [])),
    gained: before.some((name) => !left.has(name)),
  };
}

function extendList({ store }: Work, known: ListedUnit[], found: string[]): Promise<UnitList> {
  const names = new Set(known.map(({ name }) => name));
  return saveList(store, [...known, ...toUnits(found.filter((name) => !names.has(name)))]);
}

/** What `--each-from` prints on the tip, or why that is not known. */
async function runListing(work: Work, tip: string): Promise<string[] | string> {
  const command = campaignOf(work.spec).eachFrom;
  if (!command) return [];
  const { workspace, settings } = work.spec;
  await rebuildIfMissing(work, { checkpoint: tip });
  await operations(work)('restore', workspace, tip);
  const policy = await policyOf(work, 'auto');
  const run = (key: string): Promise<CommandResult> =>
    runCommand(work, policy, {
      key,
      title: `list units: ${command}`,
      command: namesOrErrors(command),
      cwd: join(workspace.root, workspace.repo.subfolder),
      timeoutMs: durationMs(settings.verifyTimeout),
    });
  let result = await run(work.key);
  for (let rerun = 1; result.status === 'lost' && rerun <= RERUNS_WHEN_LOST; rerun++)
    result = await run(`${work.key}-${rerun}`);
  const lines = linesOf(result.output);
  if (result.dropped > 0) return `\`${command}\` printed too much`;
  if (succeeded(result)) return lines;
  return `\`${command}\` ${howItEnded(result)} (${oneLine(lines.at(-1) ?? 'it printed nothing', TEXT_LIMITS.summary)})`;
}

/**
 * A job has one stream of output, so the command's errors are held back, and printed only if it fails.
 * Status 1 with no error is no failure: that is how grep finds nothing.
 */
function namesOrErrors(command: string): string {
  return [
    `{ errors=$(eval ${shellQuote(command)} 2>&1 >&3); status=$?; } 3>&1`,
    'if [ $status = 0 ] || [ "$status$errors" = 1 ]; then exit 0; fi',
    'printf "\\n%s\\n" "$errors"; exit $status',
  ].join('\n');
}
