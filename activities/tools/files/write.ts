import * as z from 'zod';
import { ignoredIf } from '../synonyms.ts';
import { ToolError, tool } from '../tool.ts';
import { asTextFile, checkInsertion, usualLineEnd } from './encoding.ts';
import { checkSize, load, lookUp } from './open.ts';
import { argument, showPath, showSize } from './paths.ts';

export const writeTool = tool({
  name: 'write',
  description:
    'Create a file, with its folders, or replace all of one. A replaced file keeps its BOM and CRLF line ends. To change part of a file, use edit.',
  input: z.strictObject({ path: argument, content: z.string() }),
  synonyms: { file_text: 'content', contents: 'content', command: ignoredIf('create') },
  claudeName: 'Write',
  category: 'edit',
  ruleKind: 'edit',
  changesFiles: true,
  readOnly: false,
  summary: ({ path }) => `write ${path}`,
  access: ({ path }) => [{ kind: 'write', path }],
  async run({ path: given, content }, context) {
    if (given.trimEnd().endsWith('/'))
      throw new ToolError(`${given} names a folder. Give the path of a file in it.`);
    const path = await context.resolve(given);
    const shown = showPath(path, context.root);
    const found = await lookUp(path, context);
    const before = found && (await load(found));
    const after = before ? inStyleOf(before, content, shown) : Buffer.from(content);
    checkSize(shown, after.length);
    return {
      text: `${before ? 'Replaced' : 'Created'} ${shown} (${showSize(after.length)}).`,
      changes: [{ path, before, after }],
    };
  },
});

/** `read` shows neither a BOM nor a CR, so the model cannot know to write them. */
function inStyleOf(before: Buffer, content: string, shown: string): Buffer {
  const file = asTextFile(before);
  if (!file) return Buffer.from(content);
  const hasBom = file.encode('').length > 0;
  const text = hasBom ? content.replace(/^\uFEFF/, '') : content;
  checkInsertion(file, text, shown);
  return file.encode(file.spell(usualLineEnd(file.text) === '\r\n' ? text.replace(/\r?\n/g, '\r\n') : text));
}
