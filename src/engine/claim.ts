// Elects one supervisor for a home. Claims are numbered links that name a process, and the highest counts.
// A dead holder's claim is outbid rather than removed, so there is no stale lock and no race to break one.
import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, ifExists } from '../../activities/system/errors.ts';
import type { Home } from '../../activities/system/home.ts';
import { isAlive, type ProcessIdentity } from '../../activities/system/process.ts';

/** The living process that holds the claim, if any. */
export async function claimHolder(home: Home): Promise<ProcessIdentity | undefined> {
  return (await highestClaim(home)).holder;
}

/** Returns whether `self` holds the claim now, which it then does until it ends. */
export async function claim(home: Home, self: ProcessIdentity): Promise<boolean> {
  await mkdir(folderOf(home), { recursive: true });
  for (;;) {
    const { number, holder } = await highestClaim(home);
    if (holder && holder.pid !== self.pid) return false;
    if (holder) {
      const older = (await claimNumbers(home)).filter((other) => other < number);
      await Promise.all(older.map((other) => rm(pathOf(home, other), { force: true })));
      return true;
    }
    // A bid wins only if it is still the highest on the next round: a slow bidder may refill a removed number.
    await symlink(`${self.pid}@${self.started}`, pathOf(home, number + 1)).catch((error: unknown) => {
      if (!hasCode(error, 'EEXIST')) throw error;
    });
  }
}

async function highestClaim(home: Home): Promise<{ number: number; holder?: ProcessIdentity }> {
  const number = Math.max(0, ...(await claimNumbers(home)));
  const [pid, started] = (await ifExists(readlink(pathOf(home, number))))?.split('@') ?? [];
  const named = started === undefined ? undefined : { pid: Number(pid), started };
  return { number, holder: named && isAlive(named) ? named : undefined };
}

async function claimNumbers(home: Home): Promise<number[]> {
  return ((await ifExists(readdir(folderOf(home)))) ?? []).map(Number).filter(Number.isInteger);
}

function folderOf(home: Home): string {
  return join(home.engine, 'claims-v1');
}

function pathOf(home: Home, number: number): string {
  return join(folderOf(home), String(number));
}
