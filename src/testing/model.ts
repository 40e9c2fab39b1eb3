import { randomBytes } from 'node:crypto';
import { wellFormedJson } from '../../activities/model/json.ts';
import { messageOf } from '../../activities/system/errors.ts';
import { checkBinding } from './binding.ts';
import { PromptCache } from './cache.ts';
import { Refusal, type Answer, type AnswerBlock, type Dialect } from './dialect.ts';
import { countTokens, partsOf, sumTokens } from './prompt.ts';
import { describe, type RecordedRequest } from './recorded.ts';
import type { Reply, ScriptedBlock } from './replies.ts';
import { checkRules } from './rules.ts';
import { responderFor, type Scripts } from './script.ts';

export interface ModelOptions extends Scripts {
  /** The most tokens that a request may hold, at four bytes a token. One million by default. */
  window?: number;
  /** The clock by which cache entries expire. */
  now?: () => number;
}

/** Takes a request's JSON, or throws a `Refusal`. `answer` is not called for an error, which costs nothing. */
type Model = (
  dialect: Dialect,
  json: string,
  record: RecordedRequest,
) => Promise<{ reply: Reply; answer: () => Answer }>;

export function createModel({ window = 1_000_000, now = Date.now, ...scripts }: ModelOptions): Model {
  const respond = responderFor(scripts);
  const cache = new PromptCache(now);
  /** Turns that stopped with `pause_turn`: only these may be sent back as the last message. */
  const paused = new Set<string>();

  return async (dialect, json, record) => {
    record.body = JSON.parse(json) as RecordedRequest['body'];
    const conversation = dialect.parse(record.body, record.model);
    Object.assign(record, describe(conversation));
    // Written again, since a client may escape both halves of a whole pair.
    const plain = JSON.stringify(record.body);
    if (wellFormedJson(plain) !== plain)
      throw new Refusal('The request body is not valid JSON: lone surrogate');

    const turn = `${record.session}:${conversation.messages.filter(({ role }) => role === 'user').length}`;
    checkRules(conversation, paused.has(turn));
    const parts = partsOf(conversation);
    const sign = checkBinding(parts);
    if (sumTokens(parts) > window) throw dialect.tooLong(sumTokens(parts), window);

    let reply: Reply;
    try {
      reply = await respond(record);
    } catch (error) {
      throw new Refusal(`The script failed: ${messageOf(error)}`);
    }
    if (reply.stopReason === 'pause_turn') paused.add(turn);

    const answer = (): Answer => {
      const blocks = reply.blocks.map(answerBlock);
      if (reply.thinking !== false) {
        const thinking = (conversation.showsThinking && reply.thinking) || '';
        blocks.unshift({
          type: 'thinking',
          thinking,
          signature: conversation.hidesSignatures ? '' : sign(thinking),
        });
      }
      const calls = blocks.some(({ type }) => type === 'tool_use');
      const output = countTokens((reply.thinking || '') + JSON.stringify(reply.blocks));
      return {
        id: newId('msg'),
        model: conversation.model,
        blocks,
        stopReason: reply.stopReason ?? (calls ? 'tool_use' : 'end_turn'),
        refusal: reply.refusal,
        usage: { ...cache.charge(conversation, parts), output, ...reply.usage },
      };
    };
    return { reply, answer };
  };
}

function answerBlock(block: ScriptedBlock): AnswerBlock {
  if (block.type === 'text') return block;
  const json = block.json ?? JSON.stringify(block.input);
  return {
    type: 'tool_use',
    id: newId('toolu'),
    name: block.name,
    json: block.cut ? json.slice(0, json.length / 2) : json,
  };
}

function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}
