import { join } from 'node:path';
import type { ListedUnit } from '../../workflows/protocol/campaign.ts';
import { durationMs } from '../../workflows/protocol/options.ts';
import { plural } from '../../workflows/protocol/text.ts';
import { howItEnded, runCommand } from '../jobs/command.ts';
import { policyOf } from '../jobs/policy.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import { operations } from '../jobs/runner.ts';
import { campaignOf } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord } from '../store/sessions.ts';
import { ifDamaged } from '../store/store.ts';
import { storeDetail } from '../store/transcript/results.ts';
import { PROPOSALS, UNITS_A_PAGE, readList, saveList, type Proposal } from '../store/units.ts';
import { linesOf, matchFiles, toUnits } from './listing.ts';

// The activities that read and extend a campaign's list of units.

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
      request: { kind: 'plan', summary: `Approve ${plural(list.total, 'unit')}?`, ...shown },
    },
  };
}

export async function relist(work: Work, { list, base, checkpoint }: InputOf<'relist'>): OutcomeOf<'relist'> {
  const { each, eachFrom } = campaignOf(work.spec);
  const known = await readList(work.store, list);
  const names = new Set(known.map(({ name }) => name));
  // The base's files, not the tip's: what the units have made is no new work.
  const found = each
    ? await matchFiles(work.spec.workspace.repo, each, base)
    : await runListing(work, eachFrom, checkpoint);
  return {
    list: await saveList(work.store, [...known, ...toUnits(found.filter((name) => !names.has(name)))]),
  };
}

async function runListing(work: Work, command: string | undefined, tip: string): Promise<string[]> {
  if (!command) return [];
  const { workspace, settings } = work.spec;
  await rebuildIfMissing(work, { checkpoint: tip });
  await operations(work)('restore', workspace, tip);
  const result = await runCommand(work, await policyOf(work, 'auto'), {
    title: `list units: ${command}`,
    command: `exec 2>/dev/null\n${command}`,
    cwd: join(workspace.root, workspace.repo.subfolder),
    timeoutMs: durationMs(settings.verifyTimeout),
  });
  // Finding nothing is status 1 to grep.
  if (result.status === 'exited' && result.code <= 1 && result.dropped === 0) return linesOf(result.output);
  work.log.note(
    `No units were added, because \`${command}\` ${result.dropped ? 'printed too much' : howItEnded(result)}.`,
    'warning',
  );
  return [];
}
