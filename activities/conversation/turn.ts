import type { Conversation } from '../../workflows/protocol/activities.ts';
import type { Addition } from '../../workflows/protocol/session.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import type { Block, ToolResultBlock, ToolUseBlock } from '../model/types.ts';
import { markAndWarn } from '../session/outside.ts';
import type { Work } from '../session/work.ts';
import { noteBlock, textBlock } from '../store/transcript/blocks.ts';
import { briefedIn, callsIn, type Chain, type UserInput } from '../store/transcript/chain.ts';
import { readResult, type StoredResult } from '../store/transcript/results.ts';
import { skillsCalled } from '../tools/session/skill.ts';
import { canUndo } from '../tools/session/undo.ts';
import { attachments } from './prompt/attachments.ts';
import { briefChanges } from './prompt/changes.ts';

type Result = Extract<Addition, { kind: 'result' }>;

/** Appends what has happened since the last reply, so that the chain is ready to be sent. */
export async function appendTurn(work: Work, chain: Chain, conversation: Conversation): Promise<Chain> {
  const { additions, lastStep } = conversation;
  const last = chain.entries.at(-1);
  const reply = last?.kind === 'reply' ? last : undefined;
  const calls = callsIn(reply?.content ?? []);
  const stored = await readStored(work, additions);
  const results = new Map(additions.flatMap((item) => (item.kind === 'result' ? [[item.call, item]] : [])));

  // The API wants a result for every call, before anything else.
  const content: Block[] = calls.map((call, index) => resultBlock(call, results.get(index), stored));
  const paths = [...stored.values()].flatMap((result) => result.paths ?? []);
  const said = userInputAmong(additions, calls);
  const messages = said.flatMap((item) => (item.kind === 'words' ? item.text : []));
  const skills = skillsCalled(calls.filter((_, index) => succeeded(results.get(index), stored)));
  const step = calls.length > 0 && canUndo(chain.root) ? lastStep : undefined;
  const news = { ...conversation, paths, skills, messages, step };
  const { notes, advice, told } = await briefChanges(work, briefedIn(chain), news);
  content.push(...notes.map(noteBlock));
  for (const addition of additions) {
    if (addition.kind === 'message') content.push(textBlock(addition.text));
    if (addition.kind !== 'note') continue;
    const text = paragraphs(addition.text, stored.get(addition)?.text);
    content.push(noteBlock(addition.isOutside ? markAndWarn(work, 'an attachment', text) : text));
  }
  // What a child is told may quote a check's output, in which an `@` asks for nothing.
  if (work.spec.kind === 'root') content.push(...(await attachments(work, messages.join('\n'))));
  // After the additions, since those of a unit's brief were said earlier.
  content.push(...advice.map(textBlock));
  said.push(...advice.map((text): UserInput => ({ kind: 'words', text })));
  // A request cannot end with the model's turn, unless that turn was paused.
  if (content.length === 0 && reply && reply.stopReason !== 'pause_turn') content.push(noteBlock('Go on.'));

  if (content.length === 0 && said.length === 0) return chain;
  return work.transcripts.append(chain, { kind: 'turn', content, said, told });
}

export function userInputAmong(additions: Addition[], calls: ToolUseBlock[]): UserInput[] {
  return additions.flatMap((addition): UserInput[] => {
    if (addition.kind === 'finished') return [addition];
    if (addition.kind === 'message') return [{ kind: 'words', text: addition.text }];
    if (addition.kind === 'note' || !addition.instruction) return [];
    const call = calls[addition.call];
    const about = call && oneLine(`${call.name} ${JSON.stringify(call.input)}`, 500);
    return [{ kind: 'words', text: addition.instruction, about }];
  });
}

async function readStored({ store }: Work, additions: Addition[]): Promise<Map<Addition, StoredResult>> {
  const reads = additions.flatMap((addition) =>
    'stored' in addition && addition.stored
      ? [readResult(store, addition.stored).then((result) => [addition, result] as const)]
      : [],
  );
  return new Map(await Promise.all(reads));
}

function resultBlock(
  call: ToolUseBlock,
  result: Result | undefined,
  all: Map<Addition, StoredResult>,
): ToolResultBlock {
  const stored = result && all.get(result);
  const words = result?.instruction && `The user says: ${result.instruction}`;
  const text = result
    ? paragraphs(stored?.text, result.text, words)
    : 'Not run. If you still need it, make the call again.';
  return {
    type: 'tool_result',
    tool_use_id: call.id,
    content: [textBlock(text), ...(stored?.images ?? [])],
    ...(!succeeded(result, all) && { is_error: true }),
  };
}

function succeeded(result: Result | undefined, stored: Map<Addition, StoredResult>): boolean {
  return result !== undefined && !result.isError && !stored.get(result)?.isError;
}

function paragraphs(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
