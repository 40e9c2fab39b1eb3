import * as z from 'zod';
import { plural } from '../../../workflows/protocol/text.ts';
import { ignoredIf, withSynonyms } from '../synonyms.ts';
import { ToolError, tool } from '../tool.ts';
import { asTextFile, decode, withLf } from './encoding.ts';
import { explainNoMatch } from './no-match.ts';
import { checkSize, find, load } from './open.ts';
import { argument } from './paths.ts';
import { lineNumbers, overlaps, placesOf, replaceAt } from './replace.ts';

const replacement = z.strictObject({
  old_string: z.string(),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});

const REPLACEMENT_SYNONYMS = {
  ...{ oldString: 'old_string', old_str: 'old_string', oldText: 'old_string' },
  ...{ newString: 'new_string', new_str: 'new_string', newText: 'new_string' },
  replaceAll: 'replace_all',
};

export const editTool = tool({
  name: 'edit',
  description:
    'Replace exact text in a file. Copy old_string with its indentation and without line numbers. It must match in one place, unless replace_all is set: add nearby lines to make it unique. Line ends are handled for you. Edits in one reply apply in order.',
  input: z.strictObject({ path: argument, ...replacement.shape }),
  synonyms: {
    ...REPLACEMENT_SYNONYMS,
    edits: z
      .tuple(
        [withSynonyms(replacement, REPLACEMENT_SYNONYMS)],
        'Make one call for each edit, all in one reply',
      )
      .transform(([only]) => only),
    command: ignoredIf('str_replace'),
  },
  claudeName: 'Edit',
  aliases: ['MultiEdit'],
  category: 'edit',
  ruleKind: 'edit',
  changesFiles: true,
  guidelines: [
    'Follow the conventions of the code around you. Do what was asked and all that it entails, and no more.',
    'Fix causes. Never weaken, skip or special-case a test or a check to make it pass. If you believe that one is wrong, say so.',
  ],
  readOnly: false,
  summary: ({ path }) => `edit ${path}`,
  // A failed edit quotes the file, so it needs read permission too.
  access: ({ path }) => [
    { kind: 'write', path },
    { kind: 'read', path },
  ],
  async run(input, context) {
    checkStrings(withLf(input.old_string), withLf(input.new_string));
    const found = await find(input.path, context);
    const { path, shown } = found;
    const before = await load(found);
    const file = asTextFile(before);
    if (!file) throw new ToolError(`${shown} is a binary file, and edit changes only text.`);

    const text = withLf(file.text);
    const old = file.spell(withLf(input.old_string));
    const fresh = file.spell(withLf(input.new_string));
    const places = placesOf(old, text);
    if (places.length === 0) {
      const why = explainNoMatch(withLf(decode(before)), withLf(input.old_string));
      throw new ToolError(`old_string is not in ${shown}; nothing was changed. ${why}`);
    }
    const where = describePlaces(places, text);
    if (overlaps(places, old.length)) {
      throw new ToolError(
        `Matches of old_string overlap in ${shown}, at ${where}. Add nearby text to choose one.`,
      );
    }
    if (places.length > 1 && !input.replace_all) {
      throw new ToolError(
        `old_string matches ${places.length} places in ${shown}, at ${where}; nothing was changed. Add nearby lines to choose one, or set replace_all.`,
      );
    }
    checkSize(shown, before.length + places.length * (fresh.length - old.length));
    const after = file.encode(replaceAt(file.text, places, old, fresh));
    return {
      text: `Edited ${shown}: ${plural(places.length, 'replacement')}, at ${where}.`,
      changes: [{ path, before, after }],
    };
  },
});

function checkStrings(old: string, fresh: string): void {
  if (old === '') {
    throw new ToolError(
      'old_string is empty. To insert, give the text next to the place; to create a file, use write.',
    );
  }
  if (old === fresh) {
    throw new ToolError('old_string and new_string are the same, line ends aside, so nothing would change.');
  }
  if (!old.isWellFormed()) throw new ToolError('old_string holds half of a character. Give the whole of it.');
}

function describePlaces(places: number[], text: string): string {
  const lines = [...new Set(lineNumbers(places.slice(0, 10), text))];
  return `line${lines.length > 1 ? 's' : ''} ${lines.join(', ')}${places.length > 10 ? ', …' : ''}`;
}
