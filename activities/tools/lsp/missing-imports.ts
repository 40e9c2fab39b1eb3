import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lineNumbers } from '../files/replace.ts';
import type { FileContext } from '../tool.ts';
import { loadText } from './changes.ts';
import type { Place } from './protocol.ts';

const RELATIVE_IMPORT =
  /(?<=(?:\b(?:import|from) |\b(?:import|require)\()['"])\.\.?\/[^'"?\n]*(?=['"](?! *\+))/g;
const COMMENT_LINE = /^[ \t]*(\/\/|\/?\*).*/gm;
const EXTENSIONS = ['.js', '.jsx', '.mjs', '.cjs', '.json', '.node', '.ts', '.tsx', '.vue', '.svelte'];

/** Unless `checkJs` is on, TypeScript says nothing of a JavaScript file whose import leads nowhere. */
export async function findMissingImports(path: string, context: FileContext): Promise<Place[]> {
  const text = (await loadText(path, context)).replace(COMMENT_LINE, '');
  const leadsNowhere = (given: string): boolean => {
    const target = join(context.root, dirname(path), given);
    const candidates = [target, target.replace(/\.jsx?$/, ''), join(target, 'index')].flatMap((stem) =>
      EXTENSIONS.map((extension) => stem + extension),
    );
    return (
      ![...candidates, join(target, 'package.json')].some(existsSync) &&
      !statSync(target, { throwIfNoEntry: false })?.isFile()
    );
  };
  const missing = [...text.matchAll(RELATIVE_IMPORT)].filter(([given]) => leadsNowhere(given));
  const lines = lineNumbers(
    missing.map(({ index }) => index),
    text,
  );
  return missing.map(([given], place) => ({
    path,
    line: lines[place] ?? 1,
    text: `Cannot find module '${given}'.`,
  }));
}
