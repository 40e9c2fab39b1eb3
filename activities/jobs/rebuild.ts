import { randomUUID } from 'node:crypto';
import type { Files } from '../../workflows/protocol/activities.ts';
import { pathsToCopy } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { isIntact } from '../workspace/create.ts';
import { setUpIfStale } from './checks/setup.ts';
import { runnerOf } from './runner.ts';

/** Rebuilds a workspace that has been deleted or emptied, from its last checkpoint. Returns what to tell the model if so. */
export async function rebuildIfMissing(
  work: Work,
  files: Pick<Files, 'checkpoint'>,
): Promise<string | undefined> {
  if (!(await rebuildQuietly(work, files))) return undefined;
  const text = 'The workspace was missing or empty, and has been rebuilt from its last checkpoint.';
  work.log.note(text, 'warning');
  return `${text} Changes since the end of the last step, ignored files and background jobs are gone.`;
}

/** The same for a slot, which is removed whenever its campaign ends. Returns whether it was missing. */
export async function rebuildQuietly(work: Work, files: Pick<Files, 'checkpoint'>): Promise<boolean> {
  const { workspace } = work.spec;
  if (await isIntact(workspace, files.checkpoint)) return false;

  // The runner's sandbox still holds the folder that is gone.
  const runner = runnerOf(work.home, workspace);
  await runner.shutdown();
  await runner.operate(randomUUID(), 'ensureWorkspace', workspace, files.checkpoint, pathsToCopy(work.spec));
  await setUpIfStale(work, files);
  return true;
}
