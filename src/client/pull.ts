import { pullOptionsOf } from '../../activities/session/spec.ts';
import { BelayError, UsageError } from '../../activities/system/errors.ts';
import type { Repo } from '../../activities/workspace/repo.ts';
import type { PullOptions } from '../../workflows/protocol/options.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded } from '../../workflows/protocol/status.ts';
import { loadSettings } from '../config/load.ts';
import { checkBase, checkForge } from '../launch/pull.ts';
import type { Context } from './context.ts';
import { deliver, validate } from './deliver.ts';
import { inspect } from './inspect.ts';
import { type Changes, changesOf, workspaceOf } from './work.ts';

/** Refuses what cannot work, and then asks for a pull request. */
export async function askForPull(context: Context, id: string, given: PullOptions): Promise<void> {
  await validate('pr', given);
  const { record } = await inspect(context, id);
  const changes = record.status.state === 'done' ? await changesOf(context, record) : undefined;
  const { repo, options, isOpen } = await preparePull(context, record, changes, given);
  // An open pull request has its base already, and the forge may have given it another since.
  if (!isOpen) await checkBase(repo, options, context.env);
  await deliver(context, id, 'pr', options);
}

/** The options in force for a pull request of this work. It refuses what cannot work, without asking the remote. */
export async function preparePull(
  context: Context,
  record: SessionRecord,
  changes: Changes | undefined,
  given: PullOptions,
): Promise<{ repo: Repo; options: PullOptions; isOpen?: boolean }> {
  const { home, env } = context;
  const { id, parent, state, units } = record.status;
  if (parent) throw new UsageError(`${id} works for ${parent}. Open the pull request of that.`);
  if (hasEnded(state) && state !== 'done')
    throw new BelayError(
      `${id} has ${state}, so its work has not passed the checks. \`belay send\` continues it.`,
    );
  if (given.split && !units) throw new UsageError(`Only a campaign can be split, and ${id} is a session.`);

  if (state === 'done' && !changes?.files)
    throw new BelayError(`${id} has changed no files, so there is nothing to open a pull request for.`);

  const { repo } = await workspaceOf(context, record);
  const { settings } = await loadSettings({ home, repoRoot: repo.root, options: {}, env });
  const isOpen = record.status.pullRequests?.some((pull) => pull.state === 'open');
  const options = { ...pullOptionsOf(settings, !!units), ...(isOpen && record.following?.options), ...given };
  await checkForge(repo, settings, options, env);
  return { repo, options, isOpen };
}
