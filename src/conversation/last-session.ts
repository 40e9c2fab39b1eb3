import { UsageError } from '../../activities/system/errors.ts';
import { locateRepo } from '../../activities/workspace/repo.ts';
import { Client } from '../client/client.ts';
import type { Context } from '../client/context.ts';

/** The id of the session that began last in the repository of `folder`. A campaign is no conversation to go on with. */
export async function findLastSession(context: Context, folder: string): Promise<string> {
  // Git resolves symbolic links, as it did when the session began.
  const { root } = await locateRepo(folder);
  const last = (await new Client(context).list()).find(({ repo, units }) => repo === root && !units);
  if (last) return last.id;
  throw new UsageError(
    `There is no session in ${root} to continue. \`belay\` starts one, and \`belay ls\` lists those of all repositories.`,
  );
}
