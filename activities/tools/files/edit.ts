import * as z from 'zod';
import { plural } from '../../../workflows/protocol/text.ts';
import { ignoredIf, withSynonyms } from '../synonyms.ts';
import { ToolError, tool } from '../tool.ts';
import { asTextFile, checkInsertion, decode, withLf } from './encoding.ts';
import { matchLoosely } from './loose-match.ts';
import { explainNoMatch } from './no-match.ts';
import { checkSize, find, load } from './open.ts';
import { argument } from './paths.ts';
import { lineNumbers, overlaps, placesOf, replaceAt, sharedEnds } from './replace.ts';

const LINES_NAMED = 10;
const RESTYLED =
  "old_string differed in indentation or trailing space, so new_string was given the file's own.";

/** Both texts as the file spells them, with LF line ends. */
interface Edit {
  old: string;
  fresh: string;
}

interface PlacedEdit extends Edit {
  places: number[];
}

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
    const given = { old: file.spell(withLf(input.old_string)), fresh: file.spell(withLf(input.new_string)) };
    const explain = () => explainNoMatch(withLf(decode(before)), withLf(input.old_string));
    const exact = placeExactly(given, text, shown, input.replace_all);
    const { places, old, fresh } = exact ?? placeLoosely(given, text, shown, explain);
    const [head, tail] = sharedEnds(old, fresh);
    checkInsertion(file, fresh.slice(head, fresh.length - tail), shown);
    checkSize(shown, before.length + places.length * (fresh.length - old.length));
    const after = file.encode(replaceAt(file.text, places, old, fresh));
    const done = `Edited ${shown}: ${plural(places.length, 'replacement')}, at ${describePlaces(places, text)}.`;
    return { text: exact ? done : `${done} ${RESTYLED}`, changes: [{ path, before, after }] };
  },
});

/** Undefined if there is no exact match. */
function placeExactly(edit: Edit, text: string, shown: string, replacesAll = false): PlacedEdit | undefined {
  const places = placesOf(edit.old, text);
  if (places.length === 0) return undefined;
  const where = describePlaces(places, text);
  if (overlaps(places, edit.old.length)) {
    throw new ToolError(
      `Matches of old_string overlap in ${shown}, at ${where}. Add nearby text to choose one.`,
    );
  }
  if (places.length > 1 && !replacesAll) {
    throw new ToolError(
      `old_string matches ${places.length} places in ${shown}, at ${where}; nothing was changed. Add nearby lines to choose one, or set replace_all.`,
    );
  }
  return { ...edit, places };
}

function placeLoosely(edit: Edit, text: string, shown: string, explain: () => string): PlacedEdit {
  const match = matchLoosely(text, edit.old, edit.fresh);
  const missing = `old_string is not in ${shown}; nothing was changed.`;
  switch (match.kind) {
    case 'none':
      throw new ToolError(`${missing} ${explain()}`);
    case 'ambiguous':
      throw new ToolError(
        `${missing} With other indentation or trailing space it matches at ${describeLines(match.lines)}. Copy one exactly, with nearby lines.`,
      );
    case 'misnested':
      throw new ToolError(`${missing} Its lines nest differently there, so copy them exactly. ${explain()}`);
    case 'found':
      if (match.old !== match.fresh) return { ...match, places: [match.place] };
      throw new ToolError(`${missing} To change only whitespace, copy it exactly. ${explain()}`);
  }
}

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
  return describeLines(lineNumbers(places.slice(0, LINES_NAMED + 1), text));
}

function describeLines(numbers: number[]): string {
  const lines = [...new Set(numbers.slice(0, LINES_NAMED))];
  return `line${lines.length > 1 ? 's' : ''} ${lines.join(', ')}${numbers.length > LINES_NAMED ? ', …' : ''}`;
}
