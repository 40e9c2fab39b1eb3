import { realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readRestriction } from '../../../permissions/decide-file.ts';
import type { Policy } from '../../../permissions/policy.ts';
import type { Instructions } from '../../../session/spec.ts';
import { Collector } from './collect.ts';
import { InstructionFiles, listFolder, readInstructionFile } from './files.ts';

/**
 * The user's own file for all repositories, with its imports. It lies where the agent may not read, so only a rule
 * or a link to credentials keeps it out. A policy takes time to build, so it is asked for only if there is a file.
 */
export async function readUserInstructions(
  belayHome: string,
  userHome: string,
  getPolicy: () => Promise<Policy>,
): Promise<Instructions | undefined> {
  const path =
    (await findFile(belayHome, 'agents.md')) ?? (await findFile(join(userHome, '.claude'), 'claude.md'));
  if (!path) return undefined;
  const files = new InstructionFiles(await getPolicy());
  const name = files.nameOf(path);
  const file = readRestriction(path, files.policy)
    ? { name, problem: 'the agent may not read it' }
    : await readInstructionFile(path, { name, path });
  const collector = new Collector(files);
  await collector.add(file, "all of the user's repositories");
  return collector.result;
}

async function findFile(folder: string, lowerCaseName: string): Promise<string | undefined> {
  const name = (await listFolder(folder)).find((entry) => entry.toLowerCase() === lowerCaseName);
  const stats = name === undefined ? undefined : await stat(join(folder, name)).catch(() => undefined);
  return name && stats?.isFile() ? realpath(join(folder, name)) : undefined;
}
