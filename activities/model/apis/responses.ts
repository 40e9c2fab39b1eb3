import type OpenAI from 'openai';
import type { Meter } from '../meter.ts';
import { callIds, type Draft, type DraftBlock, type DraftCall } from '../reply.ts';
import type { ModelRequest, StopReason } from '../types.ts';
import { estimateRequest } from '../usage.ts';
import type { Api } from './api.ts';
import { openAiUsage } from './openai-usage.ts';

type Reply = OpenAI.Responses.Response;
type Item = OpenAI.Responses.ResponseOutputItem;
/** A gateway that cannot stream sends the whole response. */
type Event = OpenAI.Responses.ResponseStreamEvent | Reply;

const PIECES: Record<string, 'text' | 'thinking' | 'call'> = {
  'response.output_text.delta': 'text',
  'response.reasoning_text.delta': 'thinking',
  'response.reasoning_summary_text.delta': 'thinking',
  'response.function_call_arguments.delta': 'call',
};

const STOP_REASONS: Record<string, StopReason> = {
  max_output_tokens: 'max_tokens',
  content_filter: 'refusal',
};

/** OpenAI's Responses API. Pieces are only shown and counted, since each item comes again once it is whole. */
export const responsesApi: Api<Event> = { maxTools: 128, read };

async function read(
  events: AsyncIterable<Event>,
  meter: Meter,
  request: ModelRequest,
): Promise<Draft | undefined> {
  // Token counts arrive in the last event, so use an estimate until then.
  meter.report({ input: estimateRequest(request) });
  const items: Item[] = [];
  for await (const event of events) {
    const reply = wholeReplyIn(event);
    if (reply) {
      meter.report(openAiUsage(reply.usage, request.model));
      return draftOf(reply, reply.output?.length ? reply.output : items, request);
    }
    if (!('type' in event)) continue;
    if (event.type === 'response.output_item.done') {
      items.push(event.item);
      if (event.item.type === 'function_call') meter.endCall(callOf(event.item, event.item.call_id));
    }
    const kind = PIECES[event.type];
    if (kind && 'delta' in event) meter.add(kind, event.delta);
  }
  return undefined;
}

function wholeReplyIn(event: Event): Reply | undefined {
  if (!('type' in event)) return 'output' in event ? event : undefined;
  return event.type === 'response.completed' || event.type === 'response.incomplete'
    ? event.response
    : undefined;
}

function draftOf({ status, incomplete_details }: Reply, items: Item[], request: ModelRequest): Draft {
  const idFor = callIds(request);
  const refusal = items
    .flatMap((item) => (item.type === 'message' ? item.content : []))
    .map((part) => (part.type === 'refusal' ? part.refusal : ''))
    .join('');
  const ending =
    status === 'incomplete' ? (STOP_REASONS[incomplete_details?.reason ?? ''] ?? 'max_tokens') : 'end_turn';
  return {
    blocks: items.flatMap((item) => blocksOf(item, idFor)),
    stopReason: refusal ? 'refusal' : ending,
    refusal,
  };
}

function callOf(item: OpenAI.Responses.ResponseFunctionToolCall, id: string): DraftCall {
  return { type: 'tool_use', id, name: item.name, json: item.arguments ?? '' };
}

function blocksOf(item: Item, idFor: (serverId: string) => string): DraftBlock[] {
  if (item.type === 'function_call') return [callOf(item, idFor(item.call_id))];
  if (item.type === 'message') {
    const text = item.content.map((part) => (part.type === 'output_text' ? part.text : '')).join('');
    // Without its phase, a remark between calls would read to the model as its final answer.
    const { phase } = item;
    return [
      ...(phase ? [{ type: 'opaque', of: 'message', fields: { phase } } as const] : []),
      { type: 'text', text },
    ];
  }
  if (item.type !== 'reasoning') return [];
  const { type, summary = [], content, encrypted_content } = item;
  const thinking = [...summary, ...(content ?? [])].map(({ text }) => text).join('\n\n');
  const fields = {
    type,
    summary,
    ...(content?.length && { content }),
    ...(encrypted_content && { encrypted_content }),
  };
  return [
    ...(thinking ? [{ type: 'thinking', thinking, signature: '' } as const] : []),
    ...(encrypted_content || content?.length ? [{ type: 'opaque', of: 'reasoning', fields } as const] : []),
  ];
}
