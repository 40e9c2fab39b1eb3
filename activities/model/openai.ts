import { randomBytes } from 'node:crypto';
import OpenAI, { APIError } from 'openai';
import type { ApiFailure } from './faults.ts';
import type { Meter } from './meter.ts';
import { REASONING_FIELDS, chatRequest } from './openai-request.ts';
import { providerFor } from './provider.ts';
import type { Draft, DraftBlock, DraftCall } from './reply.ts';
import type { ModelRequest, Provider, StopReason, Usage } from './types.ts';
import { estimateRequest } from './usage.ts';

type Delta = OpenAI.ChatCompletionChunk.Choice.Delta &
  Partial<Record<(typeof REASONING_FIELDS)[number], string | null>>;

const STOP_REASONS: Record<string, StopReason> = { length: 'max_tokens', content_filter: 'refusal' };

/** How DeepSeek and vLLM say that the server gave up on a reply. */
const ABANDONED = ['insufficient_system_resource', 'aborted', 'abort', 'error'];

export const openai: Provider = providerFor<OpenAI.ChatCompletionChunk>({
  open: (request, transport, signal) =>
    new OpenAI(transport).chat.completions.create(chatRequest(request), { signal }),
  read,
  failureOf,
});

async function read(
  chunks: AsyncIterable<OpenAI.ChatCompletionChunk>,
  meter: Meter,
  request: ModelRequest,
): Promise<Draft | undefined> {
  // Token counts arrive in the last chunk, if at all, so use an estimate until then.
  meter.report({ input: estimateRequest(request) });
  const reply = new ChatReply(meter);
  let finish: string | undefined;
  for await (const { choices, usage } of chunks) {
    const choice = choices?.[0];
    if (choice?.delta) reply.extend(choice.delta);
    finish = choice?.finish_reason ?? finish;
    if (usage) meter.report(usageOf(usage));
  }
  if (!finish) return undefined;
  if (ABANDONED.includes(finish)) throw new Error(`the server gave up on it (${finish})`);
  return { blocks: reply.blocks(), stopReason: STOP_REASONS[finish] ?? finish };
}

class ChatReply {
  readonly #reasoning = { type: 'thinking' as const, thinking: '', signature: '' };
  readonly #text = { type: 'text' as const, text: '' };
  readonly #calls: DraftCall[] = [];
  readonly #open = new Map<number, { serverId: string | undefined; call: DraftCall }>();

  constructor(private readonly meter: Meter) {}

  extend(delta: Delta): void {
    const field = REASONING_FIELDS.find((name) => delta[name]);
    if (field) {
      this.#reasoning.signature = field;
      this.#reasoning.thinking += this.meter.add('thinking', delta[field] ?? '');
    }
    this.#text.text += this.meter.add('text', delta.content || delta.refusal || '');
    for (const { index, id, function: piece } of delta.tool_calls ?? []) {
      const call = this.#callAt(index, id);
      call.name ||= piece?.name ?? '';
      call.json += this.meter.add('call', piece?.arguments ?? '');
    }
  }

  blocks(): DraftBlock[] {
    return [...(this.#reasoning.thinking ? [this.#reasoning] : []), this.#text, ...this.#calls];
  }

  /** Some servers give every call the index 0, so a new id also starts a new call. */
  #callAt(index: number, serverId: string | undefined): DraftCall {
    const open = this.#open.get(index);
    if (open && (!serverId || serverId === open.serverId)) return open.call;
    // Servers may repeat an id from turn to turn, or give none, and a transcript needs each to be unique.
    const id = `call_${randomBytes(12).toString('hex')}`;
    const call: DraftCall = { type: 'tool_use', id, name: '', json: '' };
    this.#open.set(index, { serverId, call });
    this.#calls.push(call);
    return call;
  }
}

/** `prompt_tokens` includes the cached ones, which DeepSeek reports under a name of its own. */
function usageOf(usage: OpenAI.CompletionUsage & { prompt_cache_hit_tokens?: number }): Partial<Usage> {
  const cacheRead = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0;
  return { input: usage.prompt_tokens - cacheRead, cacheRead, output: usage.completion_tokens ?? 0 };
}

function failureOf(thrown: unknown): ApiFailure | undefined {
  if (!(thrown instanceof APIError)) return undefined;
  const { status, type, code, message, headers } = thrown as APIError;
  // Inside a stream, vLLM puts the status in `code`. A failed connection has no headers.
  const inStream = Number(code) || (type === 'server_error' ? 500 : undefined);
  return headers && { status: status ?? inStream, code: `${code ?? ''} ${type ?? ''}`, message, headers };
}
