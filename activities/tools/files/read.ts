import { open, type FileHandle } from 'node:fs/promises';
import * as z from 'zod';
import { ignoredIf } from '../synonyms.ts';
import { tool, type FileContext, type ToolResult } from '../tool.ts';
import { encodingOf, isBinary } from './encoding.ts';
import { readImage } from './image.ts';
import { cannotOpen, find, MAX_FILE_BYTES, refuseFolder } from './open.ts';
import { countFromStart, page, type PageRange } from './page.ts';
import { argument, showSize, wholeNumber } from './paths.ts';
import { accessToRead, loadSavedOutput } from './saved-output.ts';

const NOT_UTF8 =
  '[This file is not UTF-8, so text other than ASCII shows wrongly, and edit and write add only ASCII to it. Use bash with iconv for the rest.]';

/** How files of each type begin, in hex. */
const SIGNATURES = Object.entries({
  'PNG image': /^89504e470d0a1a0a/,
  'JPEG image': /^ffd8ff/,
  'GIF image': /^474946383[79]61/,
  'WebP image': /^52494646.{8}57454250/,
  'PDF document': /^255044462d/,
  'ZIP archive': /^504b0[35]0[46]/,
  'gzip archive': /^1f8b/,
});

export const readTool = tool({
  name: 'read',
  description:
    'Read a text file as numbered lines, or view an image (PNG, JPEG, GIF, WebP). Long text comes in pages that say how to continue. Paths start at the workspace root. The path output:ID reads a clipped tool output.',
  input: z.strictObject({
    path: argument,
    offset: z
      .number()
      .refine((line) => Number.isSafeInteger(line) && line !== 0, 'must be a whole number other than 0')
      .optional()
      .describe('First line, from 1; -N for the last N'),
    limit: wholeNumber(1).optional().describe('Number of lines'),
    column: wholeNumber(1).optional().describe('Where to resume a clipped line'),
  }),
  synonyms: {
    // Counting from 0 or from 1, that is the start.
    offset: z.number().transform((line) => ({ offset: line || 1 })),
    view_range: z
      .tuple([z.number(), z.number()])
      .transform(([first, last]) => ({ offset: first, ...(last !== -1 && { limit: last - first + 1 }) })),
    start_line: 'offset',
    end_line: ({ start_line, offset }) =>
      z.number().transform((last) => ({ limit: last - (Number(start_line ?? offset) || 1) + 1 })),
    command: ignoredIf('view'),
  },
  claudeName: 'Read',
  category: 'read',
  ruleKind: 'read',
  toolsets: ['research', 'planning', 'audit'],
  readOnly: true,
  startsEarly: true,
  summary: ({ path, offset }) => `read ${path}${offset ? `:${offset}` : ''}`,
  access: ({ path }) => accessToRead(path),
  async run({ path, ...range }, context) {
    const output = await loadSavedOutput(path, context);
    if (output === undefined) return readPage(path, range, context);
    return { text: await page([output], await countFromStart(range, [output])) };
  },
});

/** A page of a file, or the image in it. The caller has checked that it may be read. */
export async function readPage(path: string, range: PageRange, context: FileContext): Promise<ToolResult> {
  const found = await find(path, context);
  refuseFolder(found);
  const file = await open(found.path).catch((error: unknown) => cannotOpen(found.shown, error));
  try {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(8000), position: 0 });
    const start = buffer.subarray(0, bytesRead);
    const type = SIGNATURES.find(([, signature]) => signature.test(start.toString('hex', 0, 12)))?.[0];
    if (type?.endsWith('image')) return await readImage(found, type);
    if (type || isBinary(start)) {
      return { text: `${found.shown}: ${type ?? 'binary file'}, ${showSize(found.stats.size)}. Not shown.` };
    }
    const encoding = encodingOf(start);
    const isUnicode = encoding !== 'utf-8' || (await startsAsUtf8(file, found.stats.size));
    const chunks = () => textOf(file, encoding, context.signal);
    const text = await page(chunks(), await countFromStart(range, chunks()));
    return { text: isUnicode ? text : `${text}\n${NOT_UTF8}` };
  } finally {
    await file.close();
  }
}

/** Looks beyond the page, at as much as an edit would load, so that the two agree. */
async function startsAsUtf8(file: FileHandle, size: number): Promise<boolean> {
  const { buffer, bytesRead } = await file.read({
    buffer: Buffer.alloc(Math.min(size, MAX_FILE_BYTES)),
    position: 0,
  });
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(buffer.subarray(0, bytesRead), {
      stream: bytesRead < size,
    });
    return true;
  } catch {
    return false;
  }
}

async function* textOf(file: FileHandle, encoding: string, signal: AbortSignal): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding);
  for await (const bytes of file.createReadStream({ start: 0, autoClose: false }) as AsyncIterable<Buffer>) {
    signal.throwIfAborted();
    yield decoder.decode(bytes, { stream: true });
  }
  yield decoder.decode();
}
