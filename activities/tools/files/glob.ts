import { dirname, isAbsolute } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { ToolError, tool } from '../tool.ts';
import { find } from './open.ts';
import { fitPage } from './page.ts';
import { argument, showPath } from './paths.ts';
import { listFiles } from './ripgrep.ts';
import { globFilter, nothingFound } from './search.ts';

const MAX_SHOWN = 500;

export const globTool = tool({
  name: 'glob',
  description:
    'List files by name, such as src/**/*.{ts,tsx}. A pattern with no slash matches at any depth; ./* lists one level. Skips git-ignored files, unless path is an ignored folder.',
  input: z.strictObject({ pattern: argument, path: argument.optional().describe('Folder to search') }),
  claudeName: 'Glob',
  category: 'search',
  ruleKind: 'read',
  toolsets: ['research', 'planning', 'audit'],
  readOnly: true,
  startsEarly: true,
  summary: ({ pattern, path }) => `glob ${pattern}${path ? ` in ${path}` : ''}`,
  access: (input) => [{ kind: 'read', path: locate(input).path }],
  async run(input, context) {
    const { path, pattern } = locate(input);
    const start = await find(path, context);
    if (!start.stats.isDirectory()) throw new ToolError(`${start.shown} is a file. Give a folder as path.`);
    const files = await listFiles(start.path, globFilter(pattern, start.path, context.root), context);
    if (files.length === 0) return { text: nothingFound(start, context) };
    const rows = fitPage(files.slice(0, MAX_SHOWN).map((file) => showPath(file, context.root)));
    if (rows.length < files.length)
      rows.push(`[${rows.length} of ${files.length} files. Narrow the pattern or path.]`);
    return { text: rows.join('\n') };
  },
});

/**
 * Splits an absolute or `../` pattern into a folder and the rest, so that permission is checked for the folder
 * that is really searched.
 */
function locate({ pattern, path = '.' }: { pattern: string; path?: string }): {
  pattern: string;
  path: string;
} {
  if (!isAbsolute(pattern) && !pattern.startsWith('../')) return { pattern, path };
  const { base, isGlob } = picomatch.scan(pattern);
  const folder = isGlob ? base : dirname(pattern);
  return {
    path: isAbsolute(pattern) ? folder : `${path}/${folder}`,
    pattern: `./${pattern.slice(folder.length).replace(/^\//, '')}`,
  };
}
