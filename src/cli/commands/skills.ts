import { homedir } from 'node:os';
import type { Command } from 'commander';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { out } from '../output.ts';
import { bold, dim, table, yellow } from '../text.ts';

interface Flags extends JsonFlag {
  repo?: string;
}

export function skills(program: Command): void {
  define(program, 'skills', 'list the skills that a session here would have, and say why any was not loaded')
    .option('--repo <dir>', 'the repository (default: this one)')
    .action(list);
}

async function list({ repo, json }: Flags): Promise<void> {
  const { listSkills } = await import('../../../activities/knowledge/skills/catalog.ts');
  const { locateRepo } = await import('../../../activities/workspace/repo.ts');
  // Outside a repository there are still the user's skills, and Belay's.
  const found = await (repo ? locateRepo(repo) : locateRepo('.').catch(() => undefined));
  const catalog = await listSkills(found?.root, homedir());
  const notLoaded = [...catalog.problems, ...catalog.shadowed];

  if (json)
    return out.json({ skills: catalog.skills.map((skill) => ({ ...skill, body: undefined })), notLoaded });
  const room = Math.max(40, out.columns - 16 - Math.max(0, ...catalog.skills.map(({ name }) => name.length)));
  const rows = catalog.skills.map(({ name, origin, description, manual }) => [
    bold(`/${name}`),
    dim(origin),
    oneLine(`${manual ? '(only by name) ' : ''}${description}`, room),
  ]);
  out.print(
    table(rows),
    ...notLoaded.map(({ path, reason }) => [yellow('! '), `${path} was not loaded: ${reason}`]),
  );
}
