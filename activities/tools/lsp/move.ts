import { basename, dirname, extname, join, relative } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { lookUp } from '../files/open.ts';
import { showPath } from '../files/paths.ts';
import { listFiles } from '../files/ripgrep.ts';
import type { SessionContext } from '../session/context.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { toChanges } from './changes.ts';
import { describeEdits, listLeftovers } from './report.ts';
import { filesMentioning, findTarget, relatedAmong, type Target } from './target.ts';
import type { Input } from './tool.ts';

export async function move(input: Input, context: SessionContext): Promise<ToolResult> {
  const { root } = context;
  if (!input.to) throw new ToolError('move needs to, the new path.');
  const target = await findTarget(input.path, context);
  const destination = await findDestination(target, input.to, context);
  const related = relatedAmong(await possibleImporters(target, context), target, context);
  const question = { from: target.name, to: relative(root, destination), related };
  const { client } = target;
  const refactoring = await (client.server.planMove?.(question, context) ?? client.ask('move', question));
  const changes = await toChanges(refactoring, context);
  const imports =
    refactoring.files.length > 0
      ? `Updated imports: ${describeEdits(refactoring, context)}`
      : 'No import was changed.';
  const headline = `Moved ${target.shown} to ${showPath(destination, root)}. ${imports}`;
  return { text: [headline, ...(await listOldNames(target, changes, context))].join('\n'), changes };
}

/** As with `mv`, a folder that exists is moved into. */
async function findDestination(target: Target, to: string, context: SessionContext): Promise<string> {
  const given = await context.resolve(to);
  const isInto =
    (await lookUp(given, context))?.stats.isDirectory() ?? (to.endsWith('/') && target.stats.isFile());
  const destination = isInto ? join(given, basename(target.path)) : given;
  const shown = showPath(destination, context.root);
  if (!isInside(context.root, destination)) throw new ToolError(`${shown} is outside the workspace.`);
  if (await lookUp(destination, context)) throw new ToolError(`${shown} exists already.`);
  if (isInside(target.path, destination)) throw new ToolError(`${target.shown} cannot be moved into itself.`);
  if (target.stats.isFile() && !extname(destination))
    throw new ToolError(`Give ${shown} an extension, or end it with / for a folder.`);
  return destination;
}

/** An import names the file or, for an index file, its folder. From within that folder it can be just `..`. */
async function possibleImporters({ path, sources }: Target, context: SessionContext): Promise<string[]> {
  const [stem = ''] = basename(path).split(/(?<!^)\./);
  const isIndex = stem === 'index' || stem === 'mod';
  const near = isIndex ? await listFiles(dirname(path), () => true, context) : sources;
  const words = isIndex ? [stem, basename(dirname(path))] : [stem];
  return [...new Set([...near, ...(await filesMentioning(words, context))])];
}

/** Manifests, docs and mocks name a file by its path, or by its dotted name. */
async function listOldNames(
  { name, stats }: Target,
  changes: FileChange[],
  context: SessionContext,
): Promise<string[]> {
  const stem = stats.isFile() ? name.slice(0, name.length - extname(name).length) : name;
  const tail = stem.split('/').slice(-2);
  const spellings = tail.length > 1 ? [tail.join('/'), tail.join('.')] : [name];
  const rows = spellings.map(async (words) =>
    listLeftovers(words, await filesMentioning([words], context), changes, context),
  );
  return (await Promise.all(rows)).flat();
}
