// In the user's checkout, a checkpoint holds their edits along with the agent's. This log tells the two apart.

import { appendFile, readFile } from 'node:fs/promises';
import { ifExists } from '../system/errors.ts';
import { groupBy } from '../system/group-by.ts';
import { peekTree } from './checkpoint.ts';
import { treeChanges, type TreeChange } from './objects.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

const LOG = 'agent-edits';
/** A line that a power cut has torn does not match, and its edit then counts as the user's. */
const LINE = /^(\w{40,}) (\w{40,}) (".*")$/gm;

/** `both`: each has changed the file, so the agent's part cannot be undone alone. */
export type Author = 'agent' | 'user' | 'both';

interface Edit {
  from: string;
  to: string;
}

/** Logs all that differs from the tree `before` as the agent's doing. */
export async function logAgentEdits(ws: Workspace, before: string): Promise<void> {
  const changes = await treeChanges(ws.repo, before, await peekTree(ws, before));
  const lines = changes.map(
    ({ earlier, object, rawPath }) => `\n${earlier} ${object} ${JSON.stringify(rawPath)}`,
  );
  await appendFile(bookkeeping(ws, LOG), lines.join(''));
}

/** Returns a function that says whose work a change would take back. */
export async function readAuthors(ws: Workspace): Promise<(undoing: TreeChange) => Author> {
  const log = (await ifExists(readFile(bookkeeping(ws, LOG), 'utf8'))) ?? '';
  const edits = [...log.matchAll(LINE)].map(([, from = '', to = '', path]) => ({ from, to, path }));
  const byPath = groupBy(edits, ({ path }) => path);
  return ({ rawPath, earlier: present, object: wanted }) => {
    const own = byPath.get(JSON.stringify(rawPath)) ?? [];
    if (versionsAfter(wanted, own).has(present)) return 'agent';
    return own.some(({ from, to }) => from === wanted || to === present) ? 'both' : 'user';
  };
}

/** The versions of a file to which one or more of `edits` lead from `start`. */
function versionsAfter(start: string, edits: Edit[]): Set<string> {
  const byOrigin = groupBy(edits, ({ from }) => from);
  const following = (version: string): string[] => (byOrigin.get(version) ?? []).map(({ to }) => to);
  const reached = new Set(following(start));
  for (const version of reached) for (const next of following(version)) reached.add(next);
  return reached;
}
