// Runs of a verify command. A family of sessions keeps the latest for each tree, so that none is run twice.

import { logStart, logVerdict, runToEnd, type Check, type Ending } from '../jobs/checks/check.ts';
import { setUpIfStale } from '../jobs/checks/setup.ts';
import { operations } from '../jobs/runner.ts';
import { recorded } from '../session/once.ts';
import type { Work } from '../session/work.ts';
import { rootOf } from '../store/ledger.ts';
import { getJson, ifDamaged, putJson } from '../store/store.ts';
import { readResult } from '../store/transcript/results.ts';
import { sha256 } from '../system/hash.ts';
import { readCheckpoint } from '../workspace/objects.ts';
import { inOwnFiles, prepareCleanCopy } from './place.ts';
import { installRecorders } from './recorders/install.ts';
import { collectResults, type Collected } from './results/collect.ts';

export interface Run extends Ending, Collected {
  /** What it was made for. The agent asks for a `check`. */
  purpose: 'base' | 'check' | 'verify' | 'evidence';
  /** It had nothing but the commit's files and their dependencies. */
  isClean: boolean;
  /** How many rules people had granted. One more may open what it lacked. */
  grants: number;
  ms: number;
  /** Tests that have both failed and passed on these files. */
  flaky?: string[];
}

export interface Order extends Pick<Run, 'purpose' | 'isClean'> {
  command: string;
  commit: string;
  grants: string[];
}

/** Ends the work in hand when a person interrupts one of its runs. */
class Halted extends Error {}

export async function unlessHalted<T>(attempt: () => Promise<T>): Promise<T | { kind: 'halted' }> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof Halted) return { kind: 'halted' };
    throw error;
  }
}

/** For a further run within one piece of work, whose jobs need keys of their own. */
export function partOf(work: Work, name: string): Work {
  return { ...work, key: `${work.key}-${name}` };
}

export function checkOf({ purpose, command, grants }: Order): Check {
  return {
    check: purpose === 'evidence' ? 'evidence' : 'verify',
    command,
    grants,
    baseline: purpose === 'base',
  };
}

/** Runs the command, once for this piece of work. The caller logs the verdict. */
export async function runTests(work: Work, order: Order): Promise<Run> {
  const hash = await recorded(work, `${work.key}-run`, async () =>
    putJson(work.store, await makeRun(work, order)),
  );
  return getJson<Run>(work.store, hash);
}

export async function findRun(work: Work, command: string, commit: string): Promise<Run | undefined> {
  const hash = await work.store
    .get<string>(tableOf(work), await keyOf(work, command, commit))
    .catch(ifDamaged);
  return hash ? getJson<Run>(work.store, hash).catch(ifDamaged) : undefined;
}

export async function keepRun(work: Work, { command, commit }: Order, run: Run): Promise<void> {
  await work.store.put(tableOf(work), await keyOf(work, command, commit), await putJson(work.store, run));
}

async function makeRun(work: Work, order: Order): Promise<Run> {
  const { purpose, isClean, commit, grants } = order;
  if (!isClean && work.spec.campaign) await operations(work)('restore', work.spec.workspace, commit);
  const { there, setUp } = isClean
    ? await prepareCleanCopy(work, commit)
    : { there: work, setUp: await setUpIfStale(work, { checkpoint: commit }) };
  if (setUp.kind === 'halted') throw new Halted();
  const terms = { purpose, isClean, grants: grants.length };
  if (setUp.kind === 'failed') {
    logStart(work, checkOf(order));
    const { text: output } = await readResult(work.store, setUp.stored);
    const how = `did not run, because the setup command ${setUp.how}`;
    return { ...terms, how, output, couldNotStart: setUp.couldNotStart, forgiven: false, ms: 0 };
  }
  const run = async (): Promise<Run> => ({ ...terms, ...(await runRecorded(there, order)) });
  return isClean ? run() : inOwnFiles(work, commit, run);
}

async function runRecorded(work: Work, order: Order): Promise<Ending & Collected & { ms: number }> {
  const recorders = await installRecorders(work);
  const started = performance.now();
  const ending = await runToEnd(work, { ...checkOf(order), extend: recorders.extend });
  const ms = Math.round(performance.now() - started);
  if (!ending) {
    logVerdict(work, checkOf(order), false, 'It was interrupted.');
    throw new Halted();
  }
  return { ...ending, ...(await collectResults(work, recorders, ending.output)), ms };
}

function tableOf({ session }: Work): string {
  return `runs/${rootOf(session)}`;
}

async function keyOf({ spec }: Work, command: string, commit: string): Promise<string> {
  // A run that was made before `belay set` changed the setup says nothing of one after it.
  const terms = spec.laterSetup ? `${spec.settings.setup}\n${command}` : command;
  return `${sha256(terms).slice(0, 16)}-${(await readCheckpoint(spec.workspace.repo, commit)).tree}`;
}
