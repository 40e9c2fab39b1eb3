import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { clip, oneLine } from '../../../workflows/protocol/text.ts';
import { BelayError } from '../../system/errors.ts';
import { listField, readFrontMatter } from '../../system/front-matter.ts';

/** The format's own limit. */
const DESCRIPTION_LENGTH = 1024;
/** A little under what a tool's result may hold, so that a skill is never cut in the middle. */
const BODY_CHARACTERS = 28_000;

export interface Skill {
  /** In lower case. */
  name: string;
  description: string;
  /** Its SKILL.md, with symlinks resolved. */
  file: string;
  body: string;
  /** Files, and words in a message, that load it unasked. */
  globs: string[];
  keywords: string[];
  /** Only a person can load it, as `/name`. */
  manual: boolean;
}

const header = z.object({
  name: z.coerce
    .string()
    .trim()
    .toLowerCase()
    .transform((name) => name.replace(/\s+/g, '-'))
    .pipe(z.string().regex(/^[\p{L}\p{N}_:-]{1,64}$/u, 'may have up to 64 letters, digits and hyphens')),
  description: z.string({ error: 'is missing, or is not text' }).regex(/\S/, 'is blank'),
  paths: listField,
  globs: listField,
  keywords: listField,
  triggers: listField,
  'disable-model-invocation': z
    .union([z.boolean(), z.stringbool()], { error: 'should be true or false' })
    .nullish(),
});

/** Skills are looked for before every step, so a file is parsed again only when it has changed. */
const parsed = new LRUCache<string, Skill>({ max: 2000 });

export async function readSkill(file: string): Promise<Skill> {
  const { ctimeMs, size } = await stat(file);
  const stamp = `${ctimeMs} ${size} ${file}`;
  const skill = parsed.get(stamp) ?? (await parse(file));
  parsed.set(stamp, skill);
  return skill;
}

async function parse(file: string): Promise<Skill> {
  const { fields, body } = await readFrontMatter(file);
  // The format has `metadata` for the fields that it does not define.
  const { data, error } = header.safeParse({
    ...(fields.metadata as object),
    ...fields,
    name: fields.name ?? basename(dirname(file)),
  });
  if (error)
    throw new BelayError(
      `${error.issues.map(({ path, message }) => `its ${path.join('.')} ${message}`).join('; ')}.`,
    );
  return {
    name: data.name,
    description: oneLine(data.description, DESCRIPTION_LENGTH),
    file,
    body,
    globs: [...data.paths, ...data.globs],
    keywords: [...data.keywords, ...data.triggers],
    manual: data['disable-model-invocation'] ?? false,
  };
}

/** The skill as the model gets it. `args` is what followed `/name`. */
export function describeSkill({ name, file, body }: Skill, args?: string): string {
  const folder = dirname(file);
  const text = body
    .replaceAll('${CLAUDE_SKILL_DIR}', () => folder)
    .replaceAll('$ARGUMENTS', () => args || '(see the task)');
  return [
    `# Skill: ${name}\nFiles that it names are in ${folder}, which you can read and run scripts from.`,
    clip(text, BODY_CHARACTERS),
    text.length > BODY_CHARACTERS && `[The skill is longer than this. Read the rest from ${file}.]`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
