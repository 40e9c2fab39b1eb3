import { join } from 'node:path';
import type { ListedUnit, UnitList } from '../../workflows/protocol/campaign.ts';
import { durationMs } from '../../workflows/protocol/options.ts';
import { plural } from '../../workflows/protocol/text.ts';
import { fetchBase } from '../site/lifecycle.ts';
import { policyOf } from '../site/policy.ts';
import { runnerOf } from '../site/runner.ts';
import { howItEnded, runCommand } from '../site/shell.ts';
import { UsageError } from '../support/errors.ts';
import { storeDetail } from '../transcript/results.ts';
import { recorded } from '../work/once.ts';
import type { InputOf, OutcomeOf, Work } from '../work/work.ts';
import { checkpointMessage, isAncestor, mergeCommits, writeCommit } from '../workspace/objects.ts';
import { database } from '../workspace/git.ts';
import { resolveBase } from '../workspace/sync.ts';
import { removeWorkspace } from '../workspace/workspace.ts';
import { slotWorkspace } from './brief.ts';
import { PROPOSALS, UNITS_A_PAGE, campaignOf, readList, saveList } from './campaign.ts';
import { checkOut } from './landing.ts';
import { linesOf, matchFiles, toUnits } from './listing.ts';

// The activities that keep a campaign's list of units, and its state between runs.

const SHELF = 'campaigns';
const CONFLICTS_KEPT = 200;

export async function listUnits(
  { store }: Work,
  { list, from }: InputOf<'listUnits'>,
): OutcomeOf<'listUnits'> {
  const page = (await readList(store, list)).slice(from, from + UNITS_A_PAGE);
  return { units: page.map(({ name, after }) => ({ name, after })) };
}

export async function readProposal(work: Work): OutcomeOf<'readProposal'> {
  const list = await work.store.get<UnitList>(PROPOSALS, work.session.uuid);
  if (!list) return {};
  const units = await readList(work.store, list.hash);
  const describe = ({ name, after, detail }: ListedUnit, index: number): string => {
    const needs = after.length > 0 ? ` (after ${after.map((other) => other + 1).join(', ')})` : '';
    return `${index + 1}. ${name}${needs}${detail ? `\n   ${detail}` : ''}`;
  };
  const shown = await storeDetail(work, units.map(describe).join('\n'));
  return {
    proposal: {
      list,
      request: { kind: 'plan', summary: `Approve ${plural(list.total, 'unit')}?`, ...shown },
    },
  };
}

/** The merge as work on top of the tip, so that it lands like any other. */
export async function mergeBase(work: Work, { tip, ref }: InputOf<'mergeBase'>): OutcomeOf<'mergeBase'> {
  const { repo } = work.spec.workspace;
  try {
    await fetchBase(work);
    const base = await resolveBase(repo, ref);
    if (await isAncestor(repo, base, tip)) return { kind: 'current' };
    const { tree, conflicts } = await mergeCommits(database(repo), tip, base);
    const checkpoint = await writeCommit(repo, {
      tree,
      parents: [tip],
      message: checkpointMessage('Merge the base', tip),
    });
    return {
      kind: 'merged',
      base,
      files: { base: tip, checkpoint, conflicts: conflicts.slice(0, CONFLICTS_KEPT) },
    };
  } catch (error) {
    if (error instanceof UsageError) return { kind: 'declined', reason: error.message };
    throw error;
  }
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

/** Checkpoints hold all the work, so the slots' files can go. */
export async function shelve(work: Work, { progress }: InputOf<'shelve'>): OutcomeOf<'shelve'> {
  const { home, spec, store, session } = work;
  await store.put(SHELF, session.uuid, { version: 1, progress });
  const slots = Array.from({ length: campaignOf(spec).parallel }, (_, index) =>
    slotWorkspace(work, index + 1),
  );
  await Promise.all([
    runnerOf(home, spec.workspace).shutdown(),
    ...slots.map((slot) =>
      runnerOf(home, slot)
        .remove()
        .then(() => removeWorkspace(slot)),
    ),
  ]);
  return {};
}

/** A campaign that was terminated after this has no state to go on from, and must not take up the old one. */
export async function unshelve(work: Work): OutcomeOf<'unshelve'> {
  const { store, session, key } = work;
  const shelved = await recorded(
    work,
    `${key}-read`,
    async () => (await store.get<{ progress: unknown }>(SHELF, session.uuid)) ?? {},
  );
  await store.delete(SHELF, session.uuid);
  return shelved;
}

async function runListing(work: Work, command: string | undefined, tip: string): Promise<string[]> {
  if (!command) return [];
  const { workspace, settings } = work.spec;
  await checkOut(work, tip);
  const result = await runCommand(work, await policyOf(work, 'auto'), {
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
