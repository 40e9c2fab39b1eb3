import { homedir } from 'node:os';
import { listSkills } from '../../activities/knowledge/skills/catalog.ts';
import { locateRepo } from '../../activities/workspace/repo.ts';
import type { Context } from '../client/context.ts';
import type { Command } from './commands.ts';

/** The skills that a session in `folder` knows, as commands. The session itself reports any that are broken. */
export async function skillCommands({ env }: Context, folder: string): Promise<Command[]> {
  // A session can still be looked at when its repository has gone.
  const repo = await locateRepo(folder).catch(() => undefined);
  const { skills } = await listSkills(repo?.root, env.HOME || homedir());
  return skills.map(({ name, description }) => ({ name, description, hint: '[details]' }));
}
