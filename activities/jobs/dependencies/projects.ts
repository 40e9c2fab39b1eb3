import type { Project } from '../../toolchains/projects.ts';
import type { Repo } from '../../workspace/repo.ts';
import { readTreeFile } from '../../workspace/tree-files.ts';

/** The project with the toolchain of the version that wrote its lock file, which this may read whole. */
export async function withLockedVersion(repo: Repo, project: Project): Promise<Project> {
  const { successor } = project.toolchain;
  const isLater = successor && (await markersMatch(repo, project, successor.shownBy));
  return isLater ? { ...project, toolchain: successor.toolchain } : project;
}

export async function markersMatch(repo: Repo, { markers }: Project, pattern: RegExp): Promise<boolean> {
  const texts = await Promise.all(markers.map((file) => readTreeFile(repo, file)));
  return texts.some((text) => pattern.test(text));
}
