import { existsSync, statSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { below, isInside, resolvePath } from '../../permissions/paths.ts';
import { BelayError, hasCode, messageOf } from '../../system/errors.ts';
import { packageFile } from '../../system/home.ts';
import { type Skill, readSkill } from './skill.ts';

const FOLDERS = ['.belay/skills', '.agents/skills', '.claude/skills'];
/** Skills may be sorted into folders, and those into folders. */
const MAX_DEPTH = 3;
const MAX_ENTRIES = 2000;

export type Origin = 'repository' | 'user' | 'built-in';

export interface Problem {
  path: string;
  reason: string;
}

export interface Catalog {
  skills: (Skill & { origin: Origin })[];
  /** What looks like a skill, but could not be loaded. */
  problems: Problem[];
  /** Skills whose name an earlier one has. */
  shadowed: Problem[];
}

interface SkillFolder {
  origin: Origin;
  folder: string;
  /** A repository may be a stranger's work, so its links must not lead out of it. */
  within?: string;
}

/** The repository's skills, the user's, and those that ship with Belay. The first of a name wins. */
export async function listSkills(repoRoot: string | undefined, userHome: string): Promise<Catalog> {
  const catalog: Catalog = { skills: [], problems: [], shadowed: [] };
  const found = await Promise.all((await foldersToSearch(repoRoot, userHome)).map(search));
  for (const item of found.flat()) {
    if ('reason' in item) {
      catalog.problems.push(item);
      continue;
    }
    const earlier = catalog.skills.find(({ name }) => name === item.name);
    if (!earlier) catalog.skills.push(item);
    // Installers link one skill into the folders of several agents.
    else if (earlier.file !== item.file)
      catalog.shadowed.push({
        path: item.file,
        reason: `${earlier.file} has the same name, and comes first.`,
      });
  }
  return catalog;
}

/** The folders that a session must be able to read in order to use any skill, even one that is yet to be written. */
export async function skillFolders(repoRoot: string | undefined, userHome: string): Promise<string[]> {
  const resolved = (await foldersToSearch(repoRoot, userHome)).map(async ({ folder, within }) => {
    const path = await resolvePath('/', folder).catch(() => undefined);
    return path && (!within || below(within, path)) ? [path] : [];
  });
  const folders = (await Promise.all(resolved)).flat();
  const { skills } = await listSkills(repoRoot, userHome);
  const linked = skills.filter(({ file }) => !folders.some((folder) => isInside(folder, file)));
  return [...new Set([...folders, ...linked.map(({ file }) => dirname(file))])];
}

/** Changes when a skill is added to, or taken from, one of the skill folders under `places`. */
export function folderStamp(places: string[]): string {
  const changedAt = (path: string): number => (existsSync(path) ? statSync(path).mtimeMs : 0);
  return places.flatMap((place) => FOLDERS.map((name) => changedAt(join(place, name)))).join();
}

async function foldersToSearch(repoRoot: string | undefined, userHome: string): Promise<SkillFolder[]> {
  const within = repoRoot && (await resolvePath('/', repoRoot));
  return [
    ...(within
      ? FOLDERS.map((name): SkillFolder => ({ origin: 'repository', folder: join(within, name), within }))
      : []),
    ...FOLDERS.map((name): SkillFolder => ({ origin: 'user', folder: join(userHome, name) })),
    { origin: 'built-in', folder: packageFile('skills') },
  ];
}

type Finding = Catalog['skills'][number] | Problem;

function search({ origin, folder: top, within }: SkillFolder): Promise<Finding[]> {
  let entriesSeen = 0;

  async function load(path: string): Promise<Finding> {
    const file = await realpath(path);
    if (within && !isInside(within, file))
      throw new BelayError('it is a link that leads out of the repository.');
    return { ...(await readSkill(file)), origin };
  }

  async function searchFolder(path: string, depth: number): Promise<Finding[]> {
    const names = (await readdir(path)).filter((name) => !name.startsWith('.')).sort();
    const main = names.find((name) => name.toLowerCase() === 'skill.md');
    if (main && depth > 0)
      return [await load(join(path, main)).catch((error) => problem(join(path, main), error))];
    if (depth === MAX_DEPTH) return [];
    if ((entriesSeen += names.length) > MAX_ENTRIES)
      throw new BelayError(`${top} has more than ${MAX_ENTRIES} entries outside its skills.`);
    const inner = names.map((name) =>
      searchFolder(join(path, name), depth + 1).catch((error) =>
        notAFolder(join(path, name), depth + 1, error),
      ),
    );
    const findings = (await Promise.all(inner)).flat();
    return findings.length === 0 && depth === 1 ? [{ path, reason: 'it has no SKILL.md.' }] : findings;
  }

  return searchFolder(top, 0).catch((error) =>
    hasCode(error, 'ENOENT', 'ENOTDIR') ? [] : [problem(top, error)],
  );
}

function notAFolder(path: string, depth: number, error: unknown): Problem[] {
  if (hasCode(error, 'ENOENT')) return [{ path, reason: 'it is a link that leads nowhere.' }];
  if (!hasCode(error, 'ENOTDIR')) return [problem(path, error)];
  const isMisplaced = depth === 1 && /(?<!\/readme)\.md$/i.test(path);
  return isMisplaced ? [{ path, reason: 'a skill is a folder of its own, with a SKILL.md in it.' }] : [];
}

function problem(path: string, error: unknown): Problem {
  return { path, reason: messageOf(error) };
}
