import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { messageOf } from '../../system/errors.ts';
import { readImage } from '../files/image.ts';
import type { ToolResult } from '../tool.ts';

const MAX_IMAGES = 5;

/** A server's answer as text and images. What a model cannot take is named in its place. */
export async function toToolResult({
  content,
  structuredContent,
  isError,
}: CallToolResult): Promise<ToolResult> {
  const shown = new Set<ContentBlock>(content.filter(({ type }) => type === 'image').slice(0, MAX_IMAGES));
  const parts = await Promise.all(
    content.map(async (block): Promise<ToolResult> =>
      block.type === 'image' && shown.has(block) ? showImage(block) : { text: describe(block) },
    ),
  );
  const texts = parts.map(({ text }) => text);
  // A server is meant to repeat structured content as text, but need not.
  if (structuredContent !== undefined && !content.some(({ type }) => type === 'text'))
    texts.push(JSON.stringify(structuredContent));
  const text = texts.join('\n');
  return {
    text: text.trim() ? text.toWellFormed() : '(The tool returned nothing.)',
    images: parts.flatMap(({ images }) => images ?? []),
    isError,
  };
}

function describe(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource_link':
      return `${block.name}: ${block.uri}`;
    case 'resource': {
      const { resource } = block;
      return 'text' in resource
        ? `${resource.uri}:\n${resource.text}`
        : `[${resource.uri} is binary, and is not shown.]`;
    }
    case 'image':
    case 'audio':
      return `[Content of type ${block.mimeType} is not shown.]`;
  }
}

/** Decodes and scales the image as `read` does, so that a damaged or huge one never reaches the API. */
async function showImage({ data, mimeType }: { data: string; mimeType: string }): Promise<ToolResult> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-image-'));
  try {
    const path = join(folder, 'image');
    await writeFile(path, data, 'base64');
    return await readImage({ path, shown: 'An image', stats: await stat(path) }, mimeType);
  } catch (error) {
    return { text: messageOf(error) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
