import { join } from 'node:path';
import picomatch from 'picomatch';
import { listField, parseHeader, splitFrontMatter } from '../../../system/front-matter.ts';
import type { InstructionFiles, Opened } from './files.ts';

const FOLDER = join('.claude', 'rules');
const MAX_RULES = 200;
/** People leave a glob unquoted, though YAML gives a leading `*` or `{` another meaning. */
const BARE_GLOB = /^([ \t]*(?:-|paths:)[ \t]+)([*{].*)$/gim;

export interface Rule {
  file: NonNullable<Opened>;
  /** Absent for a rule that holds everywhere. */
  covers?: (path: string) => boolean;
}

/** The rules in `.claude/rules/`, without their headers. */
export async function readRules(files: InstructionFiles): Promise<Rule[]> {
  const paths = await files.listMarkdown(FOLDER);
  const rules: Rule[] = [];
  for (const path of paths.slice(0, MAX_RULES)) {
    const file = await files.open(path, { anyCase: false, checkout: true });
    if (!file) continue;
    if ('problem' in file) rules.push({ file });
    else {
      const { header = '', body } = splitFrontMatter(file.text);
      // Given too often, a rule costs tokens. Never given, it is broken.
      rules.push({ file: { ...file, text: body }, covers: await coverage(header).catch(() => undefined) });
    }
  }
  if (paths.length <= MAX_RULES) return rules;
  return [...rules, { file: { name: `Part of ${FOLDER}`, problem: `it has more than ${MAX_RULES} rules` } }];
}

async function coverage(header: string): Promise<Rule['covers']> {
  if (!header) return undefined;
  const quoted = header.replace(BARE_GLOB, (_, key: string, glob: string) => key + JSON.stringify(glob));
  const globs = listField.parse((await parseHeader(quoted)).paths);
  if (globs.length === 0) return undefined;
  // As in .gitignore, a glob with no slash matches at any depth, and a folder covers what it holds.
  const patterns = globs
    .map((glob) => (glob.includes('/') ? glob.replace(/^\.?\/|\/$/g, '') : `**/${glob}`))
    .flatMap((glob) => (glob.endsWith('*') ? glob : [glob, `${glob}/**`]));
  const matches = picomatch(patterns, { dot: true, nocase: true });
  return (path) => matches(path);
}
