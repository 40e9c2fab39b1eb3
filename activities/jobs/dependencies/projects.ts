import { findProjects, type Project, type TreeFile } from '../../toolchains/projects.ts';
import type { Repo } from '../../workspace/repo.ts';
import { readTreeFile } from '../../workspace/tree-files.ts';

/** The projects among a tree's files, each with the toolchain of the version that wrote its lock file. */
export function readProjects(repo: Repo, files: TreeFile[]): Promise<Project[]> {
  return Promise.all(
    findProjects(files).map(async (project) => {
      const { successor } = project.toolchain;
      const isLater = successor && (await markersMatch(repo, project, successor.shownBy));
      return isLater ? { ...project, toolchain: successor.toolchain } : project;
    }),
  );
}

export async function markersMatch(repo: Repo, { markers }: Project, pattern: RegExp): Promise<boolean> {
  const texts = await Promise.all(markers.map((file) => readTreeFile(repo, file)));
  return texts.some((text) => pattern.test(text));
}
