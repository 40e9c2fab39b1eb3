import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BelayError, hasCode } from '../../activities/system/errors.ts';
import type { Home } from '../../activities/system/home.ts';
import { makeEngineFolders } from './records.ts';

/** About what the server writes for one step. */
const PROBE_BYTES = 256 * 1024;

/**
 * Makes the engine's folders, and checks that there is room in them.
 * On a full disk the server stays up and says only "shard status unknown", and no request can be opened.
 * Writing is the test, since a count of free blocks knows nothing of quotas.
 */
export async function prepareDisk(home: Home): Promise<void> {
  const probe = join(home.engine, 'room');
  try {
    await makeEngineFolders(home);
    await writeFile(probe, Buffer.alloc(PROBE_BYTES));
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    throw new BelayError(
      `The disk that holds ${home.root} is full. Free some space, then run \`belay up\`. Nothing that was finished is lost.`,
    );
  } finally {
    await rm(probe, { force: true });
  }
}
