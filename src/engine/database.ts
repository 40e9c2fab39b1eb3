// Temporal's database, and the engine's copy of the program that made it. No other version of the server can open it.
import { constants, existsSync } from 'node:fs';
import { copyFile, link, realpath, rename, rm, stat, statfs } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { BelayError } from '../../activities/system/errors.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { CLI_VERSION, type OnProgress } from './cli-release.ts';
import { readRecord, writeRecord } from './records.ts';
import { findTemporalCli, serverVersionOf } from './temporal-cli.ts';

export interface Database {
  path: string;
  /** The Temporal CLI that can open it, and the version of the server in that. */
  cli: string;
  server: string;
  complete: boolean;
}

/** The CLI to offer a supervisor. It is installed if need be. */
export async function cliForDatabase(home: Home, env: Environment, onProgress?: OnProgress): Promise<string> {
  const made = await readRecord(home, 'database');
  const server = made?.complete && existsSync(databasePath(home)) ? made.server : undefined;
  if (server && !env.BELAY_TEMPORAL_CLI && (await serverVersionOf(ownCli(home))) === server)
    return ownCli(home);
  return findTemporalCli(env, { server, onProgress });
}

export async function openDatabase(home: Home, offered: string): Promise<Database> {
  const path = databasePath(home);
  const made = await readRecord(home, 'database');
  const isNew = !existsSync(path) || made?.complete === false;
  const [server, own] = await Promise.all([serverVersionOf(offered), serverVersionOf(ownCli(home))]);

  if (!isNew && made && made.server !== server) {
    if (made.server === own) return { path, cli: ownCli(home), server: own, complete: true };
    if (server) {
      throw new BelayError(
        `${path} was made by Temporal server ${made.server}, but ${offered} holds ${server}, which cannot migrate it. ` +
          `Name a CLI with server ${made.server} in BELAY_TEMPORAL_CLI, or move the file away and continue each unfinished session with \`belay send\`.`,
      );
    }
  }
  if (!server) throw new BelayError(`${offered} does not run as a Temporal CLI.`);
  if (server !== own) await keepCopy(home, offered);
  if (isNew) {
    // A server that is killed while it creates the file leaves a broken one. No session has used it yet.
    await writeRecord(home, 'database', { server, complete: false });
    await Promise.all(['', '-wal', '-shm', '-journal'].map((suffix) => rm(path + suffix, { force: true })));
  }
  return { path, cli: offered, server, complete: !isNew && made !== undefined };
}

/** The program takes up to 600 MB. On a disk that would be short of room, the engine does without. */
async function keepCopy(home: Home, cli: string): Promise<void> {
  const [source, draft] = [await realpath(cli), `${ownCli(home)}.draft`];
  await rm(draft, { force: true });
  // Only in Belay's own cache is a file sure never to be overwritten in place, which would change a link too.
  const isCached = basename(dirname(source)) === `temporal-${CLI_VERSION}`;
  if (isCached) await link(source, draft).catch(() => {});
  if (!existsSync(draft)) {
    const [{ size }, { bavail, bsize }] = await Promise.all([stat(source), statfs(home.engine)]);
    if (bavail * bsize < 2 * size) return;
    await copyFile(source, draft, constants.COPYFILE_FICLONE);
  }
  await rename(draft, ownCli(home));
}

function databasePath(home: Home): string {
  return join(home.engine, 'temporal.db');
}

function ownCli(home: Home): string {
  return join(home.engine, 'temporal');
}
