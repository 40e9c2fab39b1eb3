import Anthropic, { APIError } from '@anthropic-ai/sdk';
import { messagesRequest } from './anthropic-request.ts';
import type { ApiFailure } from './faults.ts';
import type { Meter } from './meter.ts';
import { providerFor } from './provider.ts';
import type { Draft, DraftBlock } from './reply.ts';
import type { ModelRequest, Provider, Usage } from './types.ts';

export const anthropic: Provider = providerFor<Anthropic.RawMessageStreamEvent>({
  // Raw events, because the SDK's own accumulator makes a call that was cut off look whole.
  open: (request, transport, signal) =>
    new Anthropic({ ...transport, streamIdleTimeout: null, openTelemetry: false }).messages.create(
      messagesRequest(request),
      { signal },
    ),
  read,
  failureOf,
});

async function read(
  events: AsyncIterable<Anthropic.RawMessageStreamEvent>,
  meter: Meter,
  { model }: ModelRequest,
): Promise<Draft | undefined> {
  const blocks = new Map<number, DraftBlock>();
  let stopReason = '';
  for await (const event of events) {
    switch (event.type) {
      case 'message_start':
        meter.report(usageOf(event.message.usage, meter.usage));
        break;
      case 'content_block_start': {
        const block = startBlock(event.content_block);
        if (block) blocks.set(event.index, block);
        break;
      }
      case 'content_block_delta':
        extendBlock(blocks.get(event.index), event.delta, meter);
        break;
      case 'message_delta':
        stopReason = event.delta.stop_reason ?? stopReason;
        meter.report(usageOf(event.usage, meter.usage));
        break;
      case 'content_block_stop':
        break;
      case 'message_stop': {
        // Thinking that was cut off before its signature cannot go back. Other makers may sign none at all.
        const unsigned = (block: DraftBlock) =>
          model.adaptive && block.type === 'thinking' && !block.signature;
        return { blocks: [...blocks.values()].filter((block) => !unsigned(block)), stopReason };
      }
    }
  }
  return undefined;
}

function startBlock(block: Anthropic.RawContentBlockStartEvent['content_block']): DraftBlock | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text };
    case 'thinking':
      return { type: 'thinking', thinking: block.thinking, signature: block.signature ?? '' };
    case 'redacted_thinking':
      return { type: 'redacted_thinking', data: block.data };
    case 'tool_use':
      return { type: 'tool_use', id: block.id, name: block.name, json: '' };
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

/** An error inside a stream has a type and no status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  rate_limit_error: 429,
  api_error: 500,
  timeout_error: 504,
  overloaded_error: 529,
};

function failureOf(thrown: unknown): ApiFailure | undefined {
  if (!(thrown instanceof APIError)) return undefined;
  const { status, type, errorCode, message, headers } = thrown as APIError;
  // The SDK gives failed connections this class too, with no headers.
  return headers && { status: status ?? STATUS_OF_TYPE[type ?? ''], code: errorCode ?? '', message, headers };
}
