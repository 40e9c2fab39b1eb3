import type { Conversation } from '../../workflows/protocol/activities.ts';
import { formatPlan } from '../../workflows/protocol/effects.ts';
import { portableId } from '../model/reply.ts';
import type { Block, Message, Model } from '../model/types.ts';
import { recallBase } from '../proof/base.ts';
import type { Spec } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { readSteps } from '../store/sessions.ts';
import { noteBlock, textBlock } from '../store/transcript/blocks.ts';
import {
  briefedIn,
  DamagedTranscript,
  messagesOf,
  userInputIn,
  type Briefed,
  type Chain,
  type Root,
  type UserInput,
} from '../store/transcript/chain.ts';
import { renderTail } from '../store/transcript/render.ts';
import { toolsForChain } from '../tools/index.ts';
import { canProposePlan } from '../tools/session/propose-plan.ts';
import { canUndo, listSteps } from '../tools/session/undo.ts';
import { changedFiles } from '../workspace/changes.ts';
import { attachments } from './prompt/attachments.ts';
import { briefFirstChain, briefNextChain } from './prompt/changes.ts';
import { systemPrompt } from './prompt/system.ts';
import { appendTurn, userInputAmong } from './turn.ts';

// Every way in which a chain starts. None of them edits an existing one.

const SALVAGED_CHARACTERS = 60_000;
const CHANGED_FILES_LISTED = 1000;

/** What a new chain is given in place of the conversation so far. */
export interface Recap {
  said: UserInput[];
  told?: Briefed;
  summary: string;
  tail: string;
  earlier?: string;
}

export function modelFor({ models }: Spec, { mode, fallback }: Conversation): Model {
  return (fallback && models.fallback) || (mode === 'plan' && models.plan) || models.main;
}

/** The chain to send next: the one at `head` plus the additions. A restart, or a change that it cannot take, starts a new one. */
export async function currentChain(work: Work, conversation: Conversation, restart = false): Promise<Chain> {
  const { head } = conversation;
  let chain: Chain;
  try {
    chain = head === undefined ? await firstChain(work, conversation) : await work.transcripts.read(head);
  } catch (error) {
    if (restart && error instanceof DamagedTranscript) return salvageChain(work, conversation, error);
    throw error;
  }
  chain = await appendTurn(work, chain, conversation);
  return restart || isOutdated(chain.root, work.spec, conversation)
    ? restartChain(work, chain, conversation)
    : chain;
}

/** A chain's model and tools are fixed, and one that began outside plan mode has no tool for proposing a plan. */
function isOutdated(root: Root, spec: Spec, conversation: Conversation): boolean {
  const needsPlanning = conversation.mode === 'plan' && spec.kind === 'root' && !!spec.chosenMode;
  return root.model !== modelFor(spec, conversation).name || (needsPlanning && !canProposePlan(root));
}

/** The root of a chain that holds people's words verbatim, the plan, the changed files and a summary. */
export async function recapRoot(
  work: Work,
  conversation: Conversation,
  recap: Recap,
): Promise<Omit<Root, 'kind'>> {
  const { plan, base, checkpoint } = conversation;
  const words = recap.said.flatMap((said) => (said.kind === 'words' ? said.text : []));
  const { notes, told } = await briefNextChain(work, conversation, words, recap.told);
  const changed = (await changedFiles(work.spec.workspace.repo, base, checkpoint)).map(
    ({ path, status }) => `${path} (${status})`,
  );
  const unlisted = changed.length - CHANGED_FILES_LISTED;
  const listed = [
    ...changed.slice(0, CHANGED_FILES_LISTED),
    ...(unlisted > 0 ? [`and ${unlisted} more`] : []),
  ];
  const prefix = await chainPrefix(work, conversation);
  const state = [
    await recallBase(work, base),
    plan.length > 0 && `# Your plan\n${formatPlan(plan)}`,
    changed.length > 0 && `# Files changed so far\n${listed.join('\n')}`,
    canUndo(prefix) && (await recallSteps(work, conversation)),
    `# Summary of the work so far\n${recap.summary}`,
    recap.tail && `# The latest steps\n${recap.tail}`,
    'Go on from here. Do not redo what is done.',
  ];
  const content = [
    ...notes.map(noteBlock),
    noteBlock(
      "The conversation so far has been replaced by what follows. First come the user's own words, in order.",
    ),
    ...recap.said.flatMap(quoteUserInput),
    noteBlock(state.filter(Boolean).join('\n\n')),
  ];
  const { said, earlier } = recap;
  return {
    ...prefix,
    messages: [{ role: 'user', content }],
    said,
    told,
    earlier,
  };
}

/** The notes that gave the numbers of the steps go with the conversation. */
async function recallSteps(
  { store, session }: Work,
  { checkpoint, lastStep }: Conversation,
): Promise<string | undefined> {
  const steps = await readSteps(store, session.uuid);
  if (steps.every((step) => step.checkpoint === checkpoint)) return undefined;
  return `# Steps that changed files\n${listSteps(steps)}\nYour files are now those of step ${lastStep}.`;
}

async function firstChain(work: Work, conversation: Conversation): Promise<Chain> {
  const { task, role } = work.spec;
  const { notes, told } = await briefFirstChain(work, conversation);
  const attached = role?.audits ? [] : await attachments(work, task);
  const content = [...notes.map(noteBlock), textBlock(task), ...attached];
  const said: UserInput[] = [{ kind: 'words', text: task }];
  return work.transcripts.begin({
    ...(await chainPrefix(work, conversation)),
    messages: [{ role: 'user', content }],
    said,
    told,
  });
}

/**
 * Copies the conversation to a new chain, without reasoning, which is bound to the old one, and without images and
 * one server's ids for calls, which the API may refuse.
 */
async function restartChain(work: Work, chain: Chain, conversation: Conversation): Promise<Chain> {
  const messages = messagesOf(chain).map(({ role, content }): Message => {
    const kept = content.flatMap(toPortable);
    return { role, content: kept.length > 0 ? kept : [textBlock('')] };
  });
  const carried = { messages, said: userInputIn(chain), told: briefedIn(chain), earlier: chain.head };
  return work.transcripts.begin({ ...(await chainPrefix(work, conversation)), ...carried });
}

/** Rebuilds a damaged transcript from the last readable step and the entries after the damage. */
async function salvageChain(
  work: Work,
  conversation: Conversation,
  { tail }: DamagedTranscript,
): Promise<Chain> {
  let before: Chain | undefined;
  for (const { head } of (await readSteps(work.store, work.session.uuid)).reverse()) {
    before = head === undefined ? undefined : await work.transcripts.read(head).catch(() => undefined);
    if (before) break;
  }
  const start: UserInput[] = before ? userInputIn(before) : [{ kind: 'words', text: work.spec.task }];
  const messages = [...(before ? messagesOf(before) : []), ...messagesOf({ entries: tail })];
  const root = await recapRoot(work, conversation, {
    said: [...start, ...userInputIn({ entries: tail }), ...userInputAmong(conversation.additions, [])],
    told: before && briefedIn(before),
    summary:
      'There is none: part of the conversation was lost. Look at the files to see where the work stands.',
    tail: renderTail(messages, SALVAGED_CHARACTERS),
  });
  return work.transcripts.begin(root);
}

async function chainPrefix(
  work: Work,
  conversation: Conversation,
): Promise<Pick<Root, 'model' | 'system' | 'tools'>> {
  const model = modelFor(work.spec, conversation);
  return { model: model.name, system: await systemPrompt(work), tools: await toolsForChain(work, model) };
}

function quoteUserInput(said: UserInput): Block[] {
  if (said.kind === 'finished')
    return [noteBlock('All that is asked above has been finished. Do not do it again.')];
  return [...(said.about ? [noteBlock(`In answer to your call ${said.about}`)] : []), textBlock(said.text)];
}

function toPortable(block: Block): Block[] {
  const omitted = textBlock('(An image was here. Read the file again if you need it.)');
  switch (block.type) {
    case 'thinking':
    case 'redacted_thinking':
    case 'opaque':
      return [];
    case 'tool_use':
      return [{ ...block, id: portableId(block.id) }];
    case 'image':
      return [omitted];
    case 'tool_result':
      return [
        {
          ...block,
          tool_use_id: portableId(block.tool_use_id),
          content: block.content.map((part) => (part.type === 'image' ? omitted : part)),
        },
      ];
    default:
      return [block];
  }
}
