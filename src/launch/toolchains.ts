import { realpath } from 'node:fs/promises';
import { dirname, relative } from 'node:path';
import { listSkills } from '../../activities/knowledge/skills/catalog.ts';
import { ifExists } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { findProjects } from '../../activities/toolchains/projects.ts';
import { isWithin } from '../../activities/workspace/folders.ts';
import type { Repo } from '../../activities/workspace/repo.ts';
import { treeFiles } from '../../activities/workspace/tree-files.ts';

export async function toolchainsOf(repo: Repo): Promise<string[]> {
  const projects = repo.head ? findProjects(await treeFiles(repo, repo.head)) : [];
  return [...new Set(projects.map(({ toolchain }) => toolchain.name))];
}

/** What commands need of the checkout, whether or not git tracks it: the active Python environment, and skills. */
export async function carriedPaths(repo: Repo, env: Environment, userHome: string): Promise<string[]> {
  const { skills } = await listSkills(repo.root, userHome);
  const active = [env.VIRTUAL_ENV, env.CONDA_PREFIX].flatMap((path) =>
    path ? ifExists(realpath(path)) : [],
  );
  const paths = [...(await Promise.all(active)), ...skills.map(({ file }) => dirname(file))];
  return paths.flatMap((path) => (path && isWithin(repo.root, path) ? relative(repo.root, path) || [] : []));
}
