import type Anthropic from '@anthropic-ai/sdk';
import type { Meter } from '../meter.ts';
import { callIds, type Draft, type DraftBlock } from '../reply.ts';
import type { ModelRequest, Usage } from '../types.ts';
import type { Api } from './api.ts';

/** A gateway that cannot stream sends the whole message. */
type Event = Anthropic.RawMessageStreamEvent | Anthropic.Message;

/** Anthropic's Messages API. It reads raw events, because the SDK's accumulator makes a call that was cut off look whole. */
export const messagesApi: Api<Event> = { read };

async function read(
  events: AsyncIterable<Event>,
  meter: Meter,
  request: ModelRequest,
): Promise<Draft | undefined> {
  const blocks = new Map<number, DraftBlock>();
  /** The input that a call began with. It is `{}` when pieces follow, and the whole from some gateways. */
  const openingInputs = new Map<DraftBlock, unknown>();
  const idFor = callIds(request);
  let stop: Partial<Anthropic.RawMessageDeltaEvent.Delta> = {};

  function start(sent: Anthropic.RawContentBlockStartEvent['content_block'], index: number): void {
    const block = startBlock(sent, idFor, meter);
    if (block) blocks.set(index, block);
    if (block && sent.type === 'tool_use') openingInputs.set(block, sent.input);
  }

  function finish(): Draft {
    const stopReason = stop.stop_reason ?? '';
    const whole = [...blocks.values()].flatMap((block): DraftBlock[] => {
      // Thinking that was cut off before its signature cannot go back. Other makers may sign none at all.
      if (block.type === 'thinking' && !block.signature && request.model.thinking !== 'off') return [];
      const input = JSON.stringify(openingInputs.get(block) ?? {});
      return block.type === 'tool_use' && !block.json && input !== '{}'
        ? [{ ...block, json: input }]
        : [block];
    });
    const { category, explanation } = stop.stop_details ?? {};
    return { blocks: whole, stopReason, refusal: [category, explanation].filter(Boolean).join(': ') };
  }

  for await (const event of events) {
    switch (event.type) {
      case 'message_start':
        meter.report(usageOf(event.message.usage, meter.usage));
        break;
      case 'content_block_start':
        start(event.content_block, event.index);
        break;
      case 'content_block_delta':
        extendBlock(blocks.get(event.index), event.delta, meter);
        break;
      case 'message_delta':
        if (event.delta.stop_reason) stop = event.delta;
        meter.report(usageOf(event.usage, meter.usage));
        break;
      case 'content_block_stop': {
        const block = blocks.get(event.index);
        if (block?.type === 'tool_use') meter.endCall(block);
        break;
      }
      case 'message_stop':
        return finish();
      case 'message':
        event.content.forEach(start);
        stop = event;
        meter.report(usageOf(event.usage, meter.usage));
        return finish();
    }
  }
  return undefined;
}

function startBlock(
  block: Anthropic.RawContentBlockStartEvent['content_block'],
  idFor: (serverId: string) => string,
  meter: Meter,
): DraftBlock | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: meter.add('text', block.text ?? '') };
    case 'thinking':
      return {
        type: 'thinking',
        thinking: meter.add('thinking', block.thinking ?? ''),
        signature: block.signature ?? '',
      };
    case 'redacted_thinking':
      return { type: 'redacted_thinking', data: block.data };
    case 'tool_use':
      return { type: 'tool_use', id: idFor(block.id), name: block.name, json: '' };
    default:
      return undefined;
  }
}

function extendBlock(
  block: DraftBlock | undefined,
  delta: Anthropic.RawContentBlockDelta,
  meter: Meter,
): void {
  if (block?.type === 'text' && delta.type === 'text_delta') {
    block.text += meter.add('text', delta.text);
  } else if (block?.type === 'thinking' && delta.type === 'thinking_delta') {
    block.thinking += meter.add('thinking', delta.thinking);
  } else if (block?.type === 'thinking' && delta.type === 'signature_delta') {
    block.signature = delta.signature;
  } else if (block?.type === 'tool_use' && delta.type === 'input_json_delta') {
    block.json += meter.add('call', delta.partial_json);
  }
}

/** Counts are totals so far, and an event may leave any of them out. */
function usageOf(
  counts: Partial<Anthropic.MessageDeltaUsage & Pick<Anthropic.Usage, 'cache_creation'>> | undefined,
  before: Usage,
): Usage {
  const cacheWrite1h = counts?.cache_creation?.ephemeral_1h_input_tokens ?? before.cacheWrite1h;
  const written = counts?.cache_creation_input_tokens ?? before.cacheWrite + before.cacheWrite1h;
  return {
    input: counts?.input_tokens ?? before.input,
    output: counts?.output_tokens ?? before.output,
    cacheRead: counts?.cache_read_input_tokens ?? before.cacheRead,
    cacheWrite: Math.max(0, written - cacheWrite1h),
    cacheWrite1h,
  };
}
