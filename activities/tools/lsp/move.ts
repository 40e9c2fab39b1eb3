import { lstatSync } from 'node:fs';
import { basename, dirname, extname, join, relative, resolve } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { lookUp } from '../files/open.ts';
import { showPath } from '../files/paths.ts';
import { listFiles } from '../files/ripgrep.ts';
import type { SessionContext } from '../session/context.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { addAssetEdits } from './assets.ts';
import { toChanges } from './changes.ts';
import { clientsFor } from './client.ts';
import type { Refactoring } from './protocol.ts';
import { describeEdits, listLeftovers } from './report.ts';
import { filesMentioning, findTarget, relatedAmong, type Target } from './target.ts';
import type { Input } from './tool.ts';

export async function move(input: Input, context: SessionContext): Promise<ToolResult> {
  const { root } = context;
  if (!input.to) throw new ToolError('move needs to, the new path.');
  if (lstatSync(resolve(root, input.path), { throwIfNoEntry: false })?.isSymbolicLink())
    throw new ToolError(`${input.path} is a link. Move it with bash, or give the file that it leads to.`);
  const target = await findTarget(input.path, context);
  const destination = await findDestination(target, input.to, context);
  const refactoring = await planMove(target, relative(root, destination), context);
  const changes = await toChanges(refactoring, context);
  const imports =
    refactoring.files.length > 0
      ? `Updated imports: ${describeEdits(refactoring, context)}`
      : 'No import was changed.';
  const headline = `Moved ${target.shown} to ${showPath(destination, root)}. ${imports}`;
  return {
    text: [headline, ...(await listOldNames(target, changes, refactoring.files.length > 0, context))].join(
      '\n',
    ),
    changes,
  };
}

/** A folder may hold several languages, and each has its own importers. */
async function planMove(target: Target, to: string, context: SessionContext): Promise<Refactoring> {
  const importers = await possibleImporters(target, context);
  const plans: Refactoring[] = [];
  for (const { client, files } of clientsFor(target.sources, context)) {
    const question = {
      from: target.name,
      to,
      related: relatedAmong(importers, { ...target, client }, context),
    };
    const plan = await (client.server.planMove?.(question, context) ?? client.ask('move', question));
    if (client.serves('index.js'))
      await addAssetEdits(
        plan,
        files.map((file) => relative(context.root, file)),
        context,
      );
    plans.push(plan);
  }
  return { files: plans.flatMap(({ files }) => files), moves: plans[0]?.moves ?? [] };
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

/** Manifests, docs and mocks name a file by its path, or by its dotted name. If no import was found, any mention may be one. */
async function listOldNames(
  { name, stats }: Target,
  changes: FileChange[],
  hasUpdates: boolean,
  context: SessionContext,
): Promise<string[]> {
  const stem = stats.isFile() ? name.slice(0, name.length - extname(name).length) : name;
  const tail = stem.split('/').slice(-2);
  const spellings = !hasUpdates
    ? tail.slice(-1)
    : tail.length > 1
      ? [tail.join('/'), tail.join('.')]
      : [name];
  const rows = spellings.map(async (words) =>
    listLeftovers(words, await filesMentioning([words], context), changes, context),
  );
  return (await Promise.all(rows)).flat();
}
