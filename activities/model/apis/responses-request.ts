import type OpenAI from 'openai';
import { sha256 } from '../../system/hash.ts';
import { effortFor } from '../effort.ts';
import type { Block, ModelRequest } from '../types.ts';
import { opaqueFields } from './opaque.ts';
import { splitUserTurn } from './turns.ts';

type Item = OpenAI.Responses.ResponseInputItem;

export function responsesRequest(request: ModelRequest): OpenAI.Responses.ResponseCreateParamsStreaming {
  const { model, system, tools, messages, textOnly } = request;
  const effort = effortFor(model, request.effort);
  return {
    model: model.name,
    max_output_tokens: model.maxOutput,
    stream: true,
    // The transcript is the one record, so reasoning comes back encrypted and is sent again with each step.
    // No summary of it is asked for: that is refused to an organisation that has not been verified.
    store: false,
    ...(model.thinking !== 'off' && { include: ['reasoning.encrypted_content'] }),
    ...(effort && { reasoning: { effort } }),
    // This keeps a session's requests near its cache. A gateway to another maker refuses it.
    ...(model.thinking === 'reasoning' && { prompt_cache_key: sha256(request.session) }),
    ...(system.trim() && { instructions: system }),
    input: messages.flatMap(({ role, content }) =>
      role === 'user' ? userItems(content) : assistantItems(content),
    ),
    ...(tools.length > 0 && {
      // Strict, which is the default, would make every optional parameter required.
      tools: tools.map(({ input_schema, ...tool }) => ({
        type: 'function',
        ...tool,
        parameters: input_schema,
        strict: false,
      })),
      ...(textOnly && { tool_choice: 'none' }),
    }),
  };
}

function userItems(blocks: Block[]): Item[] {
  const { results, images, text } = splitUserTurn(blocks);
  const content: OpenAI.Responses.ResponseInputContent[] = [
    ...images.map((image_url) => ({ type: 'input_image', image_url, detail: 'auto' }) as const),
    ...(text ? [{ type: 'input_text', text } as const] : []),
  ];
  return [
    ...results.map(({ id, text }): Item => ({ type: 'function_call_output', call_id: id, output: text })),
    ...(content.length > 0 ? [{ type: 'message', role: 'user', content } as const] : []),
  ];
}

/** Items go back without their ids, which would name what the server has not stored. The SDK's types want them. */
function assistantItems(blocks: Block[]): Item[] {
  return blocks.flatMap((block, at): object[] => {
    if (block.type === 'opaque') return block.of === 'reasoning' ? [block.fields] : [];
    if (block.type === 'tool_use') {
      return [
        {
          type: 'function_call',
          call_id: block.id,
          name: block.name,
          arguments: JSON.stringify(block.input),
        },
      ];
    }
    if (block.type !== 'text') return [];
    const fields = opaqueFields(blocks.slice(Math.max(0, at - 1), at), 'message');
    return [
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: block.text }], ...fields },
    ];
  }) as Item[];
}
