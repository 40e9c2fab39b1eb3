import type { Files } from '../../workflows/protocol/activities.ts';
import { LIMITS, type Spent } from '../../workflows/protocol/budget.ts';
import type { Brief } from '../../workflows/protocol/campaign.ts';
import { describeConflicts, type Conflicts } from '../../workflows/protocol/conflicts.ts';
import type { Budget } from '../../workflows/protocol/options.ts';
import { launchOf, type Addition, type Position } from '../../workflows/protocol/session.ts';
import { findRun } from '../proof/runs.ts';
import { campaignOf, readSpec, saveSpec, type Spec } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { getRecord, readSteps } from '../store/sessions.ts';
import { getJson, ifDamaged, putJson, type Store } from '../store/store.ts';
import { mergeInto } from '../workspace/sync.ts';
import { describeAssignment } from './assignments.ts';
import { inSlot } from './slots.ts';

/** A verify that takes longer is left to the landing, where one run serves many units. */
const QUICK_MS = 60_000;

/** A unit's spec and first position: afresh from the tip, or with its conversation and its work put on the tip. */
export async function briefUnit(work: Work, brief: InputOf<'briefUnit'>): OutcomeOf<'briefUnit'> {
  const { store, session } = work;
  const { id, tip, feedback } = brief;
  const record = await getRecord(store, id).catch(ifDamaged);
  const earlier = record?.ref.ancestors.at(-1) === session.uuid ? record : undefined;
  const last = earlier && (await readSteps(store, earlier.ref.uuid)).at(-1);
  const { conflicts, explanation, ...files } = await ontoTip(
    work,
    last ?? brief.files ?? { base: tip, checkpoint: tip },
    tip,
  );

  const advice = await readAdvice(store, brief.advice);
  const heard = last && earlier ? ((await readSpec(store, earlier.ref.spec)).adviceHeard ?? 0) : 0;
  const { task, settings, role, variables, context } = await describeAssignment(work, brief, advice);
  const budget =
    earlier && brief.renew
      ? onTopOf(earlier.spent, brief.budget)
      : atLeast(brief.budget, earlier?.status.budget);
  const unit: Spec = {
    ...work.spec,
    kind: 'unit',
    task,
    role,
    variables,
    campaign: undefined,
    landing: await landingTerms(work, brief),
    notes: [],
    adviceHeard: advice.length,
    settings: {
      ...work.spec.settings,
      review: false,
      ...settings,
      budget: budget as Spec['settings']['budget'],
    },
  };
  const profile = await saveSpec(store, inSlot(work, unit, brief.slot));

  const notes = [
    !last && context,
    last && last.base !== tip && "Belay has merged what has landed on the campaign's branch into your files.",
    describeConflicts({ conflicts, explanation }),
  ].filter((text) => typeof text === 'string');
  const additions: Addition[] = [
    ...(last?.additions ?? []).filter(({ kind }) => kind !== 'finished'),
    ...advice.slice(heard).map((text): Addition => ({ kind: 'message', text })),
    ...(feedback ? [{ kind: 'note' as const, ...feedback }] : []),
    ...notes.map((text): Addition => ({ kind: 'note', text })),
  ];
  const { step = 0, head, plan = [] } = last ?? {};
  const position: Position = { step, head, additions, ...files, conflicts, mode: profile.mode, plan };
  const resumed = earlier && { ...earlier, status: { ...earlier.status, budget } };
  return { launch: launchOf(profile, { record: resumed, position }) };
}

export async function advise({ store }: Work, input: InputOf<'advise'>): OutcomeOf<'advise'> {
  const messages = [...(await readAdvice(store, input.advice)), ...input.messages];
  return { advice: await putJson(store, { version: 1, messages }) };
}

async function landingTerms(work: Work, { origin, recount, assignment }: Brief): Promise<Spec['landing']> {
  const { verify } = work.spec.settings;
  const run = verify ? await findRun(work, verify, origin) : undefined;
  return {
    ...{ verify, recount, finalVerify: campaignOf(work.spec).finalVerify },
    isQuick: run !== undefined && run.ms < QUICK_MS,
    upstream: assignment.kind === 'sync' ? assignment.base : undefined,
  };
}

async function readAdvice(store: Store, hash: Brief['advice']): Promise<string[]> {
  return hash === undefined ? [] : (await getJson<{ messages: string[] }>(store, hash)).messages;
}

async function ontoTip(
  { spec }: Work,
  { base, checkpoint, conflicts = [], explanation }: Files & Partial<Conflicts>,
  tip: string,
): Promise<Files & Conflicts> {
  if (base === tip) return { base, checkpoint, conflicts, explanation };
  const merged = await mergeInto(spec.workspace.repo, checkpoint, tip, "Merge the campaign's branch");
  return { ...merged, conflicts: [...new Set([...conflicts, ...merged.conflicts])] };
}

function onTopOf(spent: Spent, { usd, tokens, steps }: Budget): Budget {
  return {
    usd: usd && usd + spent.usd,
    tokens: tokens && tokens + spent.tokens,
    steps: steps && steps + spent.steps,
  };
}

function atLeast(budget: Budget, earlier: Budget = {}): Budget {
  const limits = LIMITS.filter((limit) => budget[limit] !== undefined);
  return Object.fromEntries(
    limits.map((limit) => [limit, Math.max(budget[limit] ?? 0, earlier[limit] ?? 0)]),
  );
}
