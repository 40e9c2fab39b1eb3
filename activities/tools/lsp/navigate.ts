import { relative } from 'node:path';
import { plural } from '../../../workflows/protocol/text.ts';
import { groupBy } from '../../system/group-by.ts';
import { grammarOf } from '../files/ast-languages.ts';
import { refuseFolder } from '../files/open.ts';
import { showPath } from '../files/paths.ts';
import type { SessionContext } from '../session/context.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { clientsFor } from './client.ts';
import { findJoints } from './commonjs.ts';
import { findMissingImports } from './missing-imports.ts';
import type { Place } from './protocol.ts';
import { filesMentioning, findSymbol, findTarget, MAX_RELATED, relatedAmong } from './target.ts';
import type { Input } from './tool.ts';

export async function definition(input: Input, context: SessionContext): Promise<ToolResult> {
  const target = await findTarget(input.path, context);
  const { name, ...spot } = await findSymbol(target, input);
  const rows = await showPlaces(await target.client.ask('definition', spot), context);
  return { text: rows.join('\n') || `The server knows no definition of ${name} there. Try grep.` };
}

export async function references(input: Input, context: SessionContext): Promise<ToolResult> {
  const target = await findTarget(input.path, context);
  const { name, ...spot } = await findSymbol(target, input);
  const related = relatedAmong(await filesMentioning([name], context), target, context);
  const joints = await findJoints(name, related, context);
  const places = await target.client.ask('references', { ...spot, name, related, joints });
  if (places.length === 0) return { text: `The server knows no symbol ${name} there. Try grep.` };
  const files = new Set(places.map(({ path }) => path)).size;
  const headline = `${plural(places.length, 'line')} in ${plural(files, 'file')}:`;
  return { text: [headline, ...(await showPlaces(places, context))].join('\n') };
}

export async function outline(input: Input, context: SessionContext): Promise<ToolResult> {
  const target = await findTarget(input.path, context);
  refuseFolder(target);
  const rows = (await target.client.ask('outline', { path: target.name })).map(
    ({ name, kind, depth, line, lastLine }) =>
      `${line}${lastLine > line ? `-${lastLine}` : ''}\t${'  '.repeat(depth)}${kind} ${name}`,
  );
  return { text: rows.join('\n') || `${target.shown} declares nothing.` };
}

export async function diagnostics(input: Input, context: SessionContext): Promise<ToolResult> {
  const { sources, shown } = await findTarget(input.path, context);
  if (sources.length > MAX_RELATED)
    throw new ToolError(
      `${shown} has ${sources.length} source files, and lsp takes ${MAX_RELATED}. Go folder by folder.`,
    );
  const errors: Place[] = [];
  const failures: string[] = [];
  let checked = 0;
  for (const { client, files } of clientsFor(sources, context)) {
    try {
      const answer = await client.ask('diagnostics', {
        paths: files.map((file) => relative(context.root, file)),
      });
      errors.push(...answer.errors);
      checked += answer.checked;
    } catch (error) {
      // One script in a language with no server must not hide the errors of the rest.
      if (!(error instanceof ToolError)) throw error;
      failures.push(error.message);
    }
  }
  if (checked === 0) throw new ToolError(failures.join('\n'));
  const scripts = sources
    .filter((file) => grammarOf(file) === 'JavaScript')
    .map((file) => relative(context.root, file));
  const named = new Set(errors.map(({ path, line }) => `${line} ${path}`));
  for (const path of scripts)
    errors.push(
      ...(await findMissingImports(path, context)).filter(({ line }) => !named.has(`${line} ${path}`)),
    );
  const unchecked = sources.length - checked;
  const rows = [
    `${errors.length > 0 ? plural(errors.length, 'error') : 'No errors'} in ${plural(checked, 'file')}.`,
    ...(await showPlaces(errors, context)),
    ...(scripts.length > 0
      ? ['[Without checkJs, JavaScript is checked only for syntax and missing files.]']
      : []),
    ...(unchecked > 0
      ? [
          `[Not checked: ${plural(unchecked, 'file')}. ${failures.join(' ') || 'Time ran out. Give a smaller folder.'}]`,
        ]
      : []),
  ];
  return { text: rows.join('\n') };
}

/** As grep shows lines. Of a file that may not be read, only the name is shown. */
export async function showPlaces(places: Place[], context: SessionContext): Promise<string[]> {
  const rows = [...groupBy(places, ({ path }) => path)].map(async ([name, found]) => {
    const path = await context.resolve(name);
    const shown = showPath(path, context.root);
    return context.mayRead(path)
      ? found.map(({ line, text }) => `${shown}:${line}:${text}`)
      : `${shown}: not shown, since reading it is not allowed`;
  });
  return (await Promise.all(rows)).flat();
}
