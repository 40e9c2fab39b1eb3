import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { resolveGivenPath } from '../../../../activities/permissions/paths.ts';
import { type Files, makeFolder, writeFiles } from '../../../support/repo.ts';

/** A folder in which tools run as the harness runs them: input is validated, and changes are applied. */
export function workspace(files: Files, overrides = {}) {
  const root = makeFolder();
  // Enough for ripgrep to honour .gitignore.
  writeFiles(root, { '.git/HEAD': 'needle', ...files });
  const context = {
    root,
    signal: new AbortController().signal,
    resolve: (path) => resolveGivenPath(root, path),
    mayRead: (path) => !path.includes('/secrets'),
    savedOutput: async (id) => (id === 'a1' ? 'one\ntwo\nthree' : undefined),
    ...overrides,
  };
  async function run(tool, input) {
    const result = await tool.run(tool.input.parse(input), context);
    for (const { path, after } of result.changes ?? []) writeFiles(root, { [relative(root, path)]: after });
    return result;
  }
  return {
    root,
    context,
    run,
    text: async (tool, input) => (await run(tool, input)).text,
    bytes: (name) => readFileSync(join(root, name)),
  };
}

export const latin1 = (text) => Buffer.from(text, 'latin1');
export const utf16le = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
export const utf16be = (text) => utf16le(text).swap16();
