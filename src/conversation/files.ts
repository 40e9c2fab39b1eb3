// The files that a message can mention.
import { relative } from 'node:path';
import { rawFields, shown } from '../../activities/workspace/git.ts';
import { checkout, locateRepo } from '../../activities/workspace/repo.ts';
import { treeFiles } from '../../activities/workspace/tree-files.ts';
import { knownRecord } from '../client/watch.ts';
import { workspaceOf } from '../client/work.ts';
import type { Conversation } from './conversation.ts';

/** The agent's files, from the top of the repository as its tools take them, without those that git ignores. */
export async function listFiles({ context, session, options }: Conversation): Promise<string[]> {
  if (!session) {
    const { root, subfolder } = await locateRepo(options.repo ?? '.');
    return unambiguous(await checkoutFiles(root), subfolder);
  }
  const record = await knownRecord(context, session.id);
  const { repo, inPlace } = await workspaceOf(context, record);
  const { checkpoint } = record.status;
  // Git is never run in a clone, where it would obey whatever the agent has configured.
  const files =
    inPlace || !checkpoint
      ? await checkoutFiles(repo.root)
      : (await treeFiles(repo, checkpoint)).map(({ path }) => path);
  return unambiguous(files, repo.subfolder);
}

async function checkoutFiles(root: string): Promise<string[]> {
  const list = (...flags: string[]) => rawFields(checkout(root), ['ls-files', '-z', ...flags]);
  const [known, deleted] = await Promise.all([
    list('--cached', '--others', '--exclude-standard'),
    list('--deleted'),
  ]);
  const files = new Set(known);
  for (const path of deleted) files.delete(path);
  return [...files].map(shown);
}

/** A mention is first looked for in the folder where the session began, so a file with a namesake there gets `../`. */
function unambiguous(files: string[], subfolder: string): string[] {
  if (!subfolder) return files;
  const all = new Set(files);
  return files.map((path) => (all.has(`${subfolder}/${path}`) ? relative(subfolder, path) : path));
}
