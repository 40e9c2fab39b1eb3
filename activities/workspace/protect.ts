import { mkdir, rm } from 'node:fs/promises';
import picomatch from 'picomatch';
import { checkOut } from './checkout.ts';
import { currentTree } from './checkpoint.ts';
import { removeFolder } from './folders.ts';
import { git, gitFailure, onDisk, rawFields, rawInput, shown, splitRaw, tryGit, withEnv } from './git.ts';
import { localFiles } from './leftovers.ts';
import { filesOfChange } from './nested-changes.ts';
import { treeChanges } from './objects.ts';
import { amendTree, scratchIndex, trackerOf, type Tracker } from './tracker.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

export function protectedBy(globs: string[]): (path: string) => boolean {
  const patterns = globs.map((glob) => glob.replace(/\/+$/, '')).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(patterns, { dot: true });
  return (path) => matches(path);
}

/** Puts whatever the globs match back as it is in `base`, a submodule as a whole. Returns the paths that this changed. */
export async function restoreProtected(ws: Workspace, base: string, globs: string[]): Promise<string[]> {
  // In the user's checkout a change may be theirs, so there it becomes a finding instead.
  if (globs.length === 0 || ws.inPlace) return [];
  const matches = protectedBy(globs);
  const isProtected = (rawPath: string): boolean => matches(shown(rawPath).replace(/\/$/, ''));

  const tracker = trackerOf(ws);
  const now = await currentTree(ws, base);
  const hidden = await newlyIgnored(tracker, base, isProtected);
  for (const path of hidden) await rm(onDisk(ws.root, path), { recursive: true, force: true });
  const changes = [];
  for (const change of await treeChanges(ws.repo, now, base)) {
    const paths = [shown(change.rawPath), ...(await filesOfChange(ws.repo, change)).map(({ path }) => path)];
    if (paths.some(matches)) changes.push(change);
  }
  if (changes.length > 0) await checkOut(tracker, await amendTree(tracker, now, changes), false);
  return [...changes.map(({ rawPath }) => rawPath), ...hidden].map(shown).sort();
}

/** Protected paths that are ignored, but not by the rules in `base`: adding a rule must not hide a file. */
async function newlyIgnored(
  tracker: Tracker,
  base: string,
  isProtected: (rawPath: string) => boolean,
): Promise<string[]> {
  const isLocal = await localFiles(tracker.ws);
  const ignored = await ignoredFiles(tracker, isProtected);
  const suspects = ignored.filter((path) => !isLocal(shown(path)));
  if (suspects.length === 0) return [];

  const rules = bookkeeping(tracker.ws, 'ignore-rules');
  await removeFolder(rules);
  await mkdir(rules);
  const context = { ...withEnv(await scratchIndex(tracker, base), { GIT_WORK_TREE: rules }), cwd: rules };
  const files = await rawFields(context, ['ls-files', '-z', '--', ':(glob)**/.gitignore']);
  await git(context, ['checkout-index', '-z', '--stdin'], rawInput(files));
  const args = ['check-ignore', '--no-index', '-z', '--stdin'];
  const { ok, status, stdout, stderr } = await tryGit(
    context,
    args,
    rawInput(suspects.map((path) => `./${path}`)),
  );
  if (!ok && status !== 1) throw gitFailure(context, args, stderr);
  const expected = new Set(splitRaw(stdout));
  return suspects.filter((path) => !expected.has(`./${path}`));
}

/**
 * The ignored files that are `wanted`, as raw paths. An ignored folder is entered only if it is wanted itself, so
 * `**` never reaches into a virtualenv.
 */
async function ignoredFiles({ context }: Tracker, wanted: (rawPath: string) => boolean): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
  const outermost: string[] = [];
  for (const path of (await rawFields(context, [...args, '--directory'])).sort()) {
    const last = outermost.at(-1);
    if (!last?.endsWith('/') || !path.startsWith(last)) outermost.push(path);
  }
  const paths = outermost.filter(wanted);
  const folders = paths.filter((path) => path.endsWith('/')).map((path) => `:(literal)${shown(path)}`);
  const inside = folders.length > 0 ? await rawFields(context, [...args, '--', ...folders]) : [];
  return [...paths.filter((path) => !path.endsWith('/')), ...inside];
}
