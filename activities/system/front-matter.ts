import { stat } from 'node:fs/promises';
import * as z from 'zod';
import { BelayError } from './errors.ts';
import { readText } from './text-file.ts';

const MAX_BYTES = 1024 * 1024;

/** A YAML list, or one line with commas. A comma between braces belongs to its glob. */
export const listField = z
  .union([z.string().transform((text) => text.split(/,(?![^{]{0,200}\})/)), z.array(z.coerce.string())], {
    error: 'should be a list, or words with commas between them',
  })
  .nullish()
  .transform((items) => (items ?? []).map((item) => item.trim()).filter(Boolean));

/** A Markdown file's YAML header, with its keys in lower case, and the text after it. */
export async function readFrontMatter(
  path: string,
): Promise<{ fields: Record<string, unknown>; body: string }> {
  const stats = await stat(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new BelayError('it is not a file of at most 1 MB.');
  const { header, body } = splitFrontMatter(await readText(path));
  if (header === undefined) throw new BelayError('it does not start with a header between two lines of ---.');
  return { fields: await parseHeader(header), body };
}

/** A text with no header is all body. */
export function splitFrontMatter(text: string): { header?: string; body: string } {
  const [whole, header, body = ''] = /^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n(.*))?$/s.exec(text) ?? [];
  return { header, body: (whole === undefined ? text : body).trim() };
}

export async function parseHeader(header: string): Promise<Record<string, unknown>> {
  const { parseDocument } = await import('yaml');
  const strict = parseDocument(header);
  // People write `description: Use when: testing`, which other agents accept and YAML does not.
  const document =
    strict.errors.length > 0
      ? parseDocument(header.replace(/^([\w-]+): +([^\s"'[{|>].*)$/gm, quoteValue))
      : strict;
  const [error] = document.errors;
  if (error) throw new BelayError(`its header is not valid YAML: ${error.message.split('\n')[0]}`);
  const entries = Object.entries(Object(document.toJS()) as object);
  return Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]));
}

function quoteValue(_line: string, key: string, value: string): string {
  return `${key}: ${JSON.stringify(value.trim())}`;
}
