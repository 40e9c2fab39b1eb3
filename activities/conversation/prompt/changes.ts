import type { Allowance, Conversation } from '../../../workflows/protocol/activities.ts';
import type { Mode } from '../../../workflows/protocol/options.ts';
import { policyOf } from '../../jobs/policy.ts';
import { recall } from '../../knowledge/memory/recall.ts';
import { below } from '../../permissions/paths.ts';
import type { Spec } from '../../session/spec.ts';
import type { Work } from '../../session/work.ts';
import type { Briefed } from '../../store/transcript/chain.ts';
import { mountPoint } from '../../workspace/workspace.ts';
import { describeBudget, limitsOf } from './budget.ts';
import { catchUpOnCampaign, introduceCampaign } from './campaign.ts';
import { catchUpOnInstructions, introduceInstructions } from './instructions/brief.ts';
import { mapRepository } from './map.ts';
import { catchUpOnSkills, introduceSkills, withLoaded } from './skills.ts';

// The system prompt is fixed, so whatever can change (mode, budget, instructions, facts, skills, a campaign's notes)
// reaches the model in notes: all of it when a chain starts, and then each change.

interface Briefing {
  notes: string[];
  told?: Briefed;
}

type Standing = Pick<Conversation, 'mode' | 'base' | 'checkpoint' | 'allowance'>;

/** The opening notes of a session's first chain. */
export function briefFirstChain(work: Work, standing: Standing): Promise<Required<Briefing>> {
  const { task } = work.spec;
  return brief(work, standing, { about: [task], messages: [task] });
}

/**
 * The opening notes of a chain that replaces another. `words` are the user's earlier messages: they select facts,
 * but load no skill again.
 */
export function briefNextChain(
  work: Work,
  standing: Standing,
  words: string[],
  earlier?: Briefed,
): Promise<Required<Briefing>> {
  return brief(work, standing, { about: words.toReversed(), messages: [], earlier });
}

async function brief(
  work: Work,
  { mode, base, checkpoint, allowance }: Standing,
  { about, messages, earlier }: { about: string[]; messages: string[]; earlier?: Briefed },
): Promise<Required<Briefing>> {
  const { spec } = work;
  const [budget, map, instructions, facts, skills, campaign] = await Promise.all([
    budgetLeft(work, allowance),
    policyOf(work, 'auto').then((policy) => mapRepository(spec.workspace.repo, checkpoint, policy)),
    introduceInstructions(work, earlier),
    recall(work, about),
    introduceSkills(work, { messages, files: [] }, earlier?.skills.loaded ?? []),
    introduceCampaign(work, earlier?.campaign),
  ]);
  const session = [...describeSession(spec), describeBase(base), describeMode(spec, mode), budget, map];
  return {
    notes: [session.join('\n'), ...instructions.notes, ...facts.notes, ...skills.notes, ...campaign.notes],
    told: {
      mode,
      base,
      checkpoint,
      limits: limitsOf(allowance),
      workspace: spec.workspace.root,
      ...instructions.told,
      facts: facts.told,
      skills: skills.told,
      campaign: campaign.told,
    },
  };
}

/** What has happened since the last reply. */
interface News extends Standing {
  /** The paths that its calls worked on, and the skills that they loaded. */
  paths: string[];
  skills: string[];
  messages: string[];
  /** The number of its step, if it made calls and the model can undo them. */
  step?: number;
}

interface Changes extends Briefing {
  /** What people have told a running unit's campaign. These are the user's words, and no note of Belay's. */
  advice: string[];
}

export async function briefChanges(work: Work, told: Briefed, news: News): Promise<Changes> {
  const { spec } = work;
  const { mode, base, allowance, step } = news;
  const { advice, ...campaign } = await catchUpOnCampaign(work, told.campaign);
  const messages = [...news.messages, ...advice];
  const workspace = spec.workspace.root;
  // Routine notes should not distract from a person's words, so they wait for the next step.
  const isRoutine = messages.length === 0;
  const checkpoint = isRoutine && step !== undefined ? news.checkpoint : told.checkpoint;
  const limits = isRoutine ? limitsOf(allowance) : told.limits;
  const { root } = await policyOf(work, 'auto');
  const files = news.paths.flatMap((path) => below(root, path) || []);
  const [instructions, facts, skills] = await Promise.all([
    catchUpOnInstructions(work, files, told),
    recall(work, messages, told.facts),
    catchUpOnSkills(work, { messages, files }, withLoaded(told.skills, news.skills)),
  ]);
  const notes = [
    ...(checkpoint === told.checkpoint ? [] : [`Saved as step ${step}.`]),
    ...(workspace === told.workspace
      ? []
      : [`Your files have moved to ${workspace}. Ignored files and background jobs have not come along.`]),
    ...(base === (told.base ?? base) ? [] : [describeBase(base)]),
    ...(mode === told.mode ? [] : [describeMode(spec, mode)]),
    ...(limits === (told.limits ?? limits) ? [] : [await budgetLeft(work, allowance)]),
    ...instructions.notes,
    ...facts.notes,
    ...skills.notes,
    ...campaign.notes,
  ];
  if (notes.length === 0 && news.skills.length === 0 && advice.length === 0) return { notes, advice };
  return {
    notes,
    advice,
    told: {
      mode,
      base,
      checkpoint,
      limits,
      workspace,
      ...instructions.told,
      facts: facts.told,
      skills: skills.told,
      campaign: campaign.told,
    },
  };
}

async function budgetLeft({ spec, ledger, session }: Work, allowance: Allowance): Promise<string> {
  return describeBudget(spec, allowance, await ledger.spending(session));
}

export function describeBase(base: string): string {
  return `The work builds on commit ${base.slice(0, 12)}.`;
}

export function describeMode({ role, sandbox }: Spec, mode: Mode): string {
  if (mode === 'plan') {
    return role
      ? 'You cannot change files.'
      : 'You are in plan mode, and cannot change files. Investigate, then call propose_plan. If you were only asked a question, answer it.';
  }
  if (mode === 'ask') return 'The user approves each edit, and each command that is not plainly read-only.';
  return sandbox === 'unavailable'
    ? 'You may edit files freely. The user approves each command, so run few and make them count.'
    : 'You may edit files and run commands freely. A rule of the user may still hold a call for approval.';
}

export function describeSession({ workspace, settings }: Spec): string[] {
  const { subfolder } = workspace.repo;
  const mountedAt = mountPoint(workspace);
  return [
    `The workspace is ${workspace.root}, on ${process.platform}. Today is ${new Date().toISOString().slice(0, 10)}.`,
    mountedAt &&
      `Sandboxed commands see it at ${mountedAt}, and the file tools take either path. Outside the sandbox only the first is the workspace.`,
    subfolder &&
      `The user started in ${subfolder}/, so paths in the task may be relative to that, and checks run there.`,
    settings.verify &&
      `When you finish, Belay runs \`${settings.verify}\`. The task is done only if that passes.`,
    settings.judge && `A reviewer will then hold your diff to this: ${settings.judge}`,
    settings.protect.length > 0 &&
      `These paths are protected${workspace.inPlace ? '' : ', and changes to them are undone'}: ${settings.protect.join(', ')}`,
    settings.verify && settings.knownFailures && 'Tests that failed before any work may go on failing.',
  ].filter((line): line is string => Boolean(line));
}
