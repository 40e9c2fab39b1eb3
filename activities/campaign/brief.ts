import type { Files } from '../../workflows/protocol/activities.ts';
import { LIMITS, type Spent } from '../../workflows/protocol/budget.ts';
import type { Brief } from '../../workflows/protocol/campaign.ts';
import { describeConflicts, type Conflicts } from '../../workflows/protocol/conflicts.ts';
import type { Budget } from '../../workflows/protocol/options.ts';
import { launchOf, type Addition, type Position } from '../../workflows/protocol/session.ts';
import { findRun } from '../proof/runs.ts';
import { campaignOf, readSpec, saveSpec, type Spec } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { putAdvice, readAdvice } from '../store/notes.ts';
import { getRecord, readSteps } from '../store/sessions.ts';
import { ifDamaged, putJson } from '../store/store.ts';
import { briefedIn, DamagedTranscript } from '../store/transcript/chain.ts';
import { listedUnit } from '../store/units.ts';
import { mergeInto } from '../workspace/sync.ts';
import { describeAssignment } from './assignments.ts';
import { noteConventions } from './notes.ts';
import { inSlot } from './slots.ts';

/** A verify that takes longer is left to the landing, where one run serves many units. */
const QUICK_MS = 60_000;

/** A unit's spec and first position: afresh from the tip, or with its conversation and its work put on the tip. */
export async function briefUnit(work: Work, brief: InputOf<'briefUnit'>): OutcomeOf<'briefUnit'> {
  const { store, session } = work;
  const { id, tip, feedback } = brief;
  const { models } = work.spec;
  const record = await getRecord(store, id).catch(ifDamaged);
  const earlier = record?.ref.ancestors.at(-1) === session.uuid ? record : undefined;
  const last = earlier && (await readSteps(store, earlier.ref.uuid)).at(-1);
  const { conflicts, explanation, ...files } = await ontoTip(
    work,
    (brief.startsOver ? undefined : last) ?? brief.files ?? { base: tip, checkpoint: tip },
    tip,
  );

  const advice = await readAdvice(store, brief.advice);
  const heard = last && earlier ? await adviceHeard(work, earlier.ref.spec, last.head) : 0;
  await noteConventions(work, brief.list);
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
    unit: (await listedUnit(store, brief.list, brief.assignment))?.name,
    models: { ...models, main: (brief.escalated && models.escalate) || models.main },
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
    ...[...advice.slice(heard), ...(await readAdvice(store, brief.said))].map((text): Addition => ({
      kind: 'message',
      text,
    })),
    ...(feedback ? [{ kind: 'note' as const, ...feedback }] : []),
    ...notes.map((text): Addition => ({ kind: 'note', text })),
  ];
  const { step = 0, head, plan = [] } = last ?? {};
  const position: Position = { step, head, additions, ...files, conflicts, mode: profile.mode, plan };
  const resumed = earlier && { ...earlier, status: { ...earlier.status, budget } };
  return { launch: launchOf(profile, { record: resumed, position }) };
}

export async function advise({ store, session }: Work, input: InputOf<'advise'>): OutcomeOf<'advise'> {
  const messages = [...(await readAdvice(store, input.advice)), ...input.messages];
  const hash = await putJson(store, { version: 1, messages });
  if (!input.isPrivate) await putAdvice(store, session.uuid, { hash, total: messages.length });
  return { advice: hash };
}

async function landingTerms(work: Work, { origin, recount, assignment }: Brief): Promise<Spec['landing']> {
  const { verify } = work.spec.settings;
  const run = verify ? await findRun(work, verify, origin) : undefined;
  return {
    ...{ verify, recount, finalVerify: campaignOf(work.spec).finalVerify },
    isQuick: run !== undefined && run.ms < QUICK_MS,
    upstream: assignment.kind === 'sync' ? (assignment.takenIn ?? assignment.base) : undefined,
  };
}

/** How many messages a unit has had: in its last brief, or since then from the notes. */
async function adviceHeard({ store, transcripts }: Work, spec: string, head?: string): Promise<number> {
  const { adviceHeard: briefed = 0 } = await readSpec(store, spec);
  try {
    const told = head === undefined ? undefined : briefedIn(await transcripts.read(head));
    return Math.max(briefed, told?.campaign?.advice ?? 0);
  } catch (error) {
    // The unit itself deals with the damage, and is better told twice than not at all.
    if (error instanceof DamagedTranscript) return briefed;
    throw error;
  }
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
