import { readFile } from 'node:fs/promises';
import type { CheckOutcome, Files } from '../../../workflows/protocol/activities.ts';
import type { Work } from '../../session/work.ts';
import { ifExists } from '../../system/errors.ts';
import { writeDurably } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { lockFilesFingerprint } from '../../workspace/index.ts';
import { somePaths } from '../../workspace/names.ts';
import { bookkeeping } from '../../workspace/workspace.ts';
import { installIfStale } from '../dependencies/install.ts';
import { addRegistries } from '../dependencies/known.ts';
import { learnRegistries } from '../dependencies/registries.ts';
import { operations } from '../runner.ts';
import { runCheck } from './check.ts';

/**
 * Makes the workspace ready for its checks: by the user's setup command or, without one, by installing what is missing.
 * With `regenerate` it runs even if the dependencies are there, for the other files that it makes.
 */
export async function setUpIfStale(
  work: Work,
  { checkpoint }: Pick<Files, 'checkpoint'>,
  regenerate = false,
): Promise<CheckOutcome> {
  const { workspace, settings, toolchains = [], laterSetup } = work.spec;
  if (toolchains.length > 0) await learnRegistries(work);
  if (!settings.setup)
    return toolchains.length > 0 ? installIfStale(work, checkpoint, regenerate) : { kind: 'passed' };

  const marker = bookkeeping(workspace, 'set-up-with');
  const locks = await lockFilesFingerprint(workspace.repo, checkpoint);
  // The markers that version 1 left name no command, so only a setup that came later is named.
  const inputs = laterSetup ? `${locks} ${sha256(`${laterSetup} ${settings.setup}`)}` : locks;
  const last = await ifExists(readFile(marker, 'utf8'));
  if (last === inputs && !regenerate) return { kind: 'passed' };

  // What a setup reaches once the agent has changed a lock file may be the agent's choice.
  const { head } = workspace.repo;
  const isUsers =
    last === undefined && head !== null && locks === (await lockFilesFingerprint(workspace.repo, head));
  const mayInstall = last !== inputs && laterSetup !== 'confined';
  const outcome = await runCheck(work, {
    check: 'setup',
    command: settings.setup,
    anyHost: mayInstall,
    credentials: mayInstall,
    onReached: (hosts) => addRegistries(workspace, isUsers ? hosts : []),
  });
  if (outcome.kind !== 'passed') return outcome;
  const made = await operations(work)('disownNewFiles', workspace, checkpoint);
  if (made.length > 0 && !workspace.owner && !regenerate)
    work.log.note(`Setup made ${somePaths(made)}, which will stay out of the result.`);
  await writeDurably(marker, inputs);
  return outcome;
}
