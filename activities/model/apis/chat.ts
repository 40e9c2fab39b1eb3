import type OpenAI from 'openai';
import { parseJson } from '../json.ts';
import type { Meter } from '../meter.ts';
import { callIds, type Draft, type DraftBlock, type DraftCall } from '../reply.ts';
import type { ModelRequest, OpaqueBlock, StopReason } from '../types.ts';
import { estimateRequest } from '../usage.ts';
import type { Api } from './api.ts';
import { REASONING_FIELDS } from './chat-request.ts';
import { DONE } from './events.ts';
import { gatherOpaque } from './opaque.ts';
import { openAiUsage, type OpenAiCounts } from './openai-usage.ts';

/** A delta as servers really send it. Any field may be missing or null. */
interface Delta extends Partial<Record<(typeof REASONING_FIELDS)[number], string | null>> {
  /** Mistral sends a list of parts. */
  content?: string | { text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: CallPiece[] | null;
}

interface CallPiece {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null };
}

/** A server that cannot stream sends one of these, with a `message`. */
interface Chunk {
  choices?: ({ delta?: Delta; message?: Delta } & Partial<
    Pick<OpenAI.ChatCompletion.Choice, 'finish_reason'>
  >)[];
  usage?: OpenAiCounts | null;
}

const STOP_REASONS: Record<string, StopReason> = { length: 'max_tokens', content_filter: 'refusal' };

/** How DeepSeek and vLLM say that the server gave up on a reply. */
const ABANDONED = ['insufficient_system_resource', 'aborted', 'abort', 'error'];

/** Chat completions, as OpenAI defined them and most other servers speak them. */
export const chatApi: Api<Chunk | typeof DONE> = { maxTools: 128, read };

async function read(
  chunks: AsyncIterable<Chunk | typeof DONE>,
  meter: Meter,
  request: ModelRequest,
): Promise<Draft | undefined> {
  // Token counts arrive in the last chunk, if at all, so use an estimate until then.
  meter.report({ input: estimateRequest(request) });
  const reply = new ChatReply(meter, callIds(request));
  let finish: string | undefined;
  for await (const chunk of chunks) {
    if (chunk === DONE) {
      // Some gateways never say why a reply ended.
      finish ??= 'stop';
      break;
    }
    const { choices, usage } = chunk as Chunk;
    const [choice] = choices ?? [];
    reply.extend(choice?.delta ?? choice?.message ?? {});
    finish = choice?.finish_reason || finish;
    if (usage) meter.report(openAiUsage(usage, request.model));
  }
  if (!finish) return undefined;
  if (ABANDONED.includes(finish)) throw new Error(`the server gave up on it (${finish})`);
  const { refusal } = reply;
  return {
    blocks: reply.blocks(),
    stopReason: refusal ? 'refusal' : (STOP_REASONS[finish] ?? finish),
    refusal,
  };
}

interface OpenCall extends CallPiece {
  call: DraftCall;
  fields: OpaqueBlock['fields'];
}

class ChatReply {
  refusal = '';
  readonly #reasoning = { type: 'thinking' as const, thinking: '', signature: '' };
  readonly #text = { type: 'text' as const, text: '' };
  readonly #fields: OpaqueBlock['fields'] = {};
  readonly #calls: OpenCall[] = [];

  constructor(
    private readonly meter: Meter,
    private readonly idFor: (serverId?: string | null) => string,
  ) {}

  extend(delta: Delta): void {
    const field = REASONING_FIELDS.find((name) => delta[name]);
    if (field) {
      this.#reasoning.signature = field;
      this.#reasoning.thinking += this.meter.add('thinking', delta[field] ?? '');
    }
    const { content } = delta;
    const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
    this.#text.text += this.meter.add('text', text);
    this.refusal += delta.refusal ?? '';
    gatherOpaque(this.#fields, delta);
    for (const piece of delta.tool_calls ?? []) {
      const { call, fields } = this.#callFor(piece);
      const input = piece.function?.arguments ?? '';
      call.name ||= piece.function?.name ?? '';
      call.json += this.meter.add('call', typeof input === 'string' ? input : JSON.stringify(input));
      gatherOpaque(fields, piece);
    }
  }

  blocks(): DraftBlock[] {
    const opaque = (of: OpaqueBlock['of'], fields: OpaqueBlock['fields']): OpaqueBlock[] =>
      Object.keys(fields).length > 0 ? [{ type: 'opaque', of, fields }] : [];
    return [
      ...(this.#reasoning.thinking ? [this.#reasoning] : []),
      ...opaque('message', this.#fields),
      this.#text,
      ...this.#calls.flatMap(({ call, fields }) => [...opaque(`call ${call.id}`, fields), call]),
    ];
  }

  /**
   * Some servers give every call the same index or none, and some give each piece a new id or none. So a name starts
   * a new call if it comes with a new id, or after a whole input.
   */
  #callFor({ index, id, function: piece }: CallPiece): OpenCall {
    const open = this.#calls.findLast((other) => other.index === index);
    const isNew =
      open &&
      piece?.name &&
      (id ? id !== open.id : parseJson(open.call.json) !== undefined && piece.arguments);
    if (open && !isNew) return open;
    const last = this.#calls.at(-1);
    if (last) this.meter.endCall(last.call);
    const call: DraftCall = { type: 'tool_use', id: this.idFor(id), name: '', json: '' };
    const opened = { index, id, call, fields: {} };
    this.#calls.push(opened);
    return opened;
  }
}
