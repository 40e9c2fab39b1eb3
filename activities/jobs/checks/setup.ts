import { readFile } from 'node:fs/promises';
import type { CheckOutcome, Files } from '../../../workflows/protocol/activities.ts';
import type { Work } from '../../session/work.ts';
import { ifExists } from '../../system/errors.ts';
import { writeDurably } from '../../system/files.ts';
import { lockFilesFingerprint } from '../../workspace/index.ts';
import { somePaths } from '../../workspace/names.ts';
import { bookkeeping } from '../../workspace/workspace.ts';
import { operations } from '../runner.ts';
import { runCheck } from './check.ts';

/** Runs setup, unless it has passed in this workspace with these lock files. */
export async function setUpIfStale(work: Work, { checkpoint }: Files): Promise<CheckOutcome> {
  const { workspace, settings } = work.spec;
  if (!settings.setup) return { kind: 'passed' };
  const marker = bookkeeping(workspace, 'set-up-with');
  const locks = await lockFilesFingerprint(workspace.repo, checkpoint);
  if ((await ifExists(readFile(marker, 'utf8'))) === locks) return { kind: 'passed' };

  const outcome = await runCheck(work, { check: 'setup', command: settings.setup });
  if (outcome.kind !== 'passed') return outcome;
  const made = await operations(work)('disownNewFiles', workspace, checkpoint);
  if (made.length > 0) work.log.note(`Setup made ${somePaths(made)}, which will stay out of the result.`);
  await writeDurably(marker, locks);
  return outcome;
}
