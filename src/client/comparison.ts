// What a session has changed, or one unit of a campaign has landed, file by file.
import { UsageError } from '../../activities/system/errors.ts';
import {
  compareCommits,
  compareLandings,
  findLandings,
  NOTHING,
  type Comparison,
} from '../../activities/workspace/comparison.ts';
import type { Database } from '../../activities/workspace/git.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import type { Context } from './context.ts';
import { unitsOf } from './units.ts';
import { currentRecord, workspaceOf } from './work.ts';

export interface Compared {
  comparison: Comparison;
  /** Where its files can be read. Absent until the session has a workspace. */
  repo?: Database;
}

export async function compare(context: Context, id: string, unit?: string): Promise<Compared> {
  const record = await currentRecord(context, id);
  const { base, checkpoint } = record.status;
  if (!base || !checkpoint) return { comparison: NOTHING };
  const { repo } = await workspaceOf(context, record);
  if (unit === undefined) return { repo, comparison: await compareCommits(repo, base, checkpoint) };

  const named = (await unitsOf(context.store, record)).filter(({ name }) => name === unit);
  if (named.length === 0) throw new UsageError(`${id} has no unit "${unit}".`);
  // Commits of version 1, and those of tasks that work alone, name only their session.
  const sessions = named.flatMap(({ session }) => (session ? `Belay-Session: ${session}` : []));
  const landings = await findLandings(repo, base, checkpoint, [
    `Belay-Unit: ${oneLine(unit, Infinity)}`,
    ...sessions,
  ]);
  return { repo, comparison: await compareLandings(repo, landings) };
}
