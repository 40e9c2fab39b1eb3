import type { Allowance, NoAnswer } from '../../workflows/protocol/activities.ts';
import type { Message, Model, ModelRequest } from '../model/types.ts';
import { recorded } from '../session/once.ts';
import type { Work } from '../session/work.ts';
import { noteBlock, textBlock } from '../store/transcript/blocks.ts';
import { type Chain, messagesOf, textIn } from '../store/transcript/chain.ts';
import { render } from '../store/transcript/render.ts';
import { askModel } from './ask-model.ts';
import { contextTokens, hardLimit } from './context.ts';

// The compaction strategy: how a conversation becomes a summary. Nothing else knows how this is done.

const SMALLEST_PIECE = 1000;

const WHAT_TO_WRITE = `You will go on from the summary alone. The user's own words, your plan and the list of changed files are kept for you, so do not repeat them. Cover:
- What is done, how you know that it works, and the last step at which it did.
- What you were in the middle of, and the next action.
- What you learned about the code: exact paths, names, commands and error messages.
- Decisions and their reasons, and what you tried that failed.
- Background jobs that still run, by id.
Answer in plain text and call no tool.`;

export type Summary = { kind: 'summary'; text: string } | NoAnswer;

/** Asks with the conversation as it is, which reads it from the cache. If that is too long, takes it in pieces. */
export async function summarize(
  work: Work,
  chain: Chain,
  model: Model,
  allowance: Allowance,
): Promise<Summary> {
  let asked = 0;
  const ask: Ask = (request) =>
    recorded(work, `${work.key}-${asked++}`, async (): Promise<Summary> => {
      const reply = await askModel(work, { ...request, model, purpose: 'compaction' }, allowance);
      if (reply.kind !== 'reply') return reply;
      return { kind: 'summary', text: reply.stopReason === 'refusal' ? '' : textIn(reply.content).trim() };
    });

  if (contextTokens(chain) < model.window) {
    const { system, tools } = chain.root;
    const instruction = noteBlock(
      `Your context is nearly full. Write a summary of the work so far. ${WHAT_TO_WRITE}`,
    );
    const turn = { kind: 'turn' as const, parent: chain.head, content: [instruction], said: [] };
    const messages = messagesOf({ root: chain.root, entries: [...chain.entries, turn] });
    const request = { system, tools, messages, effort: work.spec.settings.effort };
    let summary = await ask(request);
    // Forbidding tools misses the prompt cache, so do it only after the model has answered with a call and no
    // text.
    if (summary.kind === 'summary' && !summary.text) summary = await ask({ ...request, textOnly: true });
    if (!needsPieces(summary)) return summary;
  }
  return summarizeInPieces(messagesOf(chain), hardLimit(model), ask);
}

type Ask = (
  request: Pick<ModelRequest, 'system' | 'tools' | 'messages' | 'textOnly' | 'effort'>,
) => Promise<Summary>;

/** Folds the conversation into the summary a piece at a time, and halves the pieces while they are too long. */
async function summarizeInPieces(messages: Message[], characters: number, ask: Ask): Promise<Summary> {
  let rest = render(messages, Math.ceil(characters / 2)).join('\n\n');
  let text = '';
  while (rest) {
    const earlier = text && `Your summary of the earlier part:\n${text}\n\n`;
    const prompt = `${earlier}The next part of the conversation:\n${rest.slice(0, characters)}\n\nWrite one summary of all the work so far. ${WHAT_TO_WRITE}`;
    const summary = await ask({
      system: 'You are a coding agent, summarising your own work so that you can go on with it.',
      tools: [],
      messages: [{ role: 'user', content: [textBlock(prompt)] }],
    });
    if (needsPieces(summary) && characters > SMALLEST_PIECE) {
      characters = Math.ceil(characters / 2);
    } else if (summary.kind === 'summary' && summary.text) {
      text = summary.text;
      rest = rest.slice(characters);
    } else {
      return summary;
    }
  }
  return { kind: 'summary', text };
}

function needsPieces(summary: Summary): boolean {
  return summary.kind === 'fault' && (summary.fault.class === 'overflow' || summary.fault.class === 'chain');
}
