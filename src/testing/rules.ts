import { imageSize } from 'image-size';
import type { Block, ImageBlock, Message, ToolSchema } from '../../activities/model/types.ts';
import { type Conversation, Refusal } from './dialect.ts';

const MAX_IMAGE_BYTES = 5 * 1024 * 1024;

/** Throws a `Refusal` for a well-formed request that the real API would still not take. */
export function checkRules(
  { tools, system, messages, breakpoints }: Conversation,
  mayContinue: boolean,
): void {
  checkTools(tools);
  checkBreakpoints([...breakpoints.values()]);
  if (messages[0]?.role !== 'user')
    throw new Refusal('messages: the first message must have the role "user"');
  if (messages.at(-1)?.role === 'assistant' && !mayContinue) {
    throw new Refusal('This model does not support assistant prefill. End with a user message.');
  }
  checkPairing(messages);
  const blocks = [...system, ...messages.flatMap(({ content }) => content)].flatMap((block): Block[] =>
    block.type === 'tool_result' ? [block, ...block.content] : [block],
  );
  blocks.forEach(checkBlock);
  const images = blocks.filter((block) => block.type === 'image');
  for (const image of images) checkImage(image, images.length > 20 ? 2_000 : 8_000);
}

function checkTools(tools: ToolSchema[]): void {
  if (hasDuplicates(tools.map(({ name }) => name))) throw new Refusal('tools: names must be unique');
  for (const [index, { name, input_schema }] of tools.entries()) {
    if (!/^[\w-]{1,128}$/.test(name)) {
      throw new Refusal(`tools.${index}.name: must match ^[a-zA-Z0-9_-]{1,128}$`);
    }
    if (['anyOf', 'oneOf', 'allOf'].some((keyword) => keyword in input_schema)) {
      throw new Refusal(
        `tools.${index}.input_schema: oneOf, allOf and anyOf are not supported at the top level`,
      );
    }
  }
}

function checkBreakpoints(ttls: string[]): void {
  if (ttls.length > 4) throw new Refusal(`At most 4 blocks may have cache_control. Found ${ttls.length}.`);
  if (ttls.join().includes('5m,1h')) throw new Refusal('A 1h cache_control must not come after a 5m one.');
}

function checkPairing(messages: Message[]): void {
  const callsIn = (blocks: Block[]) => blocks.flatMap((b) => (b.type === 'tool_use' ? [b.id] : []));
  const resultsIn = (blocks: Block[]) =>
    blocks.flatMap((b) => (b.type === 'tool_result' ? [b.tool_use_id] : []));
  if (hasDuplicates(messages.flatMap(({ content }) => callsIn(content)))) {
    throw new Refusal('messages: tool_use ids must be unique');
  }
  for (const [index, { content }] of messages.entries()) {
    if (content.length === 0) throw new Refusal(`messages.${index}: content must not be empty`);
    const calls = callsIn(messages[index - 1]?.content ?? []);
    const leading = resultsIn(content.slice(0, calls.length));
    const unanswered = calls.filter((id) => !leading.includes(id));
    if (unanswered.length > 0) {
      throw new Refusal(
        `messages.${index}: tool_use ids were found without tool_result blocks immediately after: ${unanswered.join(', ')}`,
      );
    }
    if (resultsIn(content).length > calls.length) {
      throw new Refusal(`messages.${index}: each tool_result needs its own tool_use in the previous message`);
    }
  }
}

function checkBlock(block: Block): void {
  if (block.type === 'text' && block.text.trim() === '') {
    throw new Refusal('text content blocks must contain non-whitespace text');
  }
  if (block.type === 'tool_result' && block.is_error && block.content.length === 0) {
    throw new Refusal('tool_result: content cannot be empty if is_error is true');
  }
}

function checkImage({ source }: ImageBlock, maxPixels: number): void {
  if (source.data.length > MAX_IMAGE_BYTES) throw new Refusal('image exceeds 5 MB maximum');
  const { type, width, height } = measure(source.data);
  if (`image/${type === 'jpg' ? 'jpeg' : type}` !== source.media_type) {
    throw new Refusal(`image does not match the media type ${source.media_type}`);
  }
  if (Math.max(width, height) > maxPixels) {
    throw new Refusal(`image dimensions exceed ${maxPixels} pixels`, 400, 'image_dimensions_too_large');
  }
}

function measure(base64: string): ReturnType<typeof imageSize> {
  try {
    return imageSize(Buffer.from(base64, 'base64'));
  } catch {
    throw new Refusal('Could not process image', 400, 'media_processing_failed');
  }
}

function hasDuplicates(values: string[]): boolean {
  return new Set(values).size < values.length;
}
