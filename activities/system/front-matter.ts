import { stat } from 'node:fs/promises';
import { BelayError } from './errors.ts';
import { readText } from './text-file.ts';

const MAX_BYTES = 1024 * 1024;

/** A Markdown file's YAML header, with its keys in lower case, and the text after it. */
export async function readFrontMatter(
  path: string,
): Promise<{ fields: Record<string, unknown>; body: string }> {
  const stats = await stat(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new BelayError('it is not a file of at most 1 MB.');
  const [, header, body = ''] =
    /^\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n(.*))?$/s.exec(await readText(path)) ?? [];
  if (header === undefined) throw new BelayError('it does not start with a header between two lines of ---.');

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
  return {
    fields: Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value])),
    body: body.trim(),
  };
}

function quoteValue(_line: string, key: string, value: string): string {
  return `${key}: ${JSON.stringify(value.trim())}`;
}
