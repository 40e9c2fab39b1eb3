import { posix } from 'node:path';
import { sha256 } from '../system/hash.ts';
import { TOOLCHAINS, type Toolchain } from './catalog.ts';

export interface TreeFile {
  path: string;
  /** Git's id of its content. */
  blob: string;
}

export interface Project {
  /** Relative to the top of the repository, which is `.`. */
  folder: string;
  toolchain: Toolchain;
  markers: TreeFile[];
  /** Differs when what should be installed does. */
  fingerprint: string;
}

const RUN_BY_DOWNLOADS =
  /(^|\/)(\.(npmrc|pnpmfile\.\w+|yarnrc[.\w]*)|\.yarn\/(releases|plugins)\/.*|\.cargo\/config[.\w]*|mvnw|\.mvn\/.*|gradlew|gradle\/wrapper\/.*|buildSrc\/.*|[^/]+\.gradle(\.kts)?)$/;

/** The projects among a tree's files. A package of a workspace, with no lock file of its own, is part of the one above. */
export function findProjects(files: TreeFile[]): Project[] {
  const byFolder = new Map<string, TreeFile[]>();
  for (const file of files.filter(({ path }) =>
    TOOLCHAINS.some(({ marker }) => marker.test(posix.basename(path))),
  )) {
    const folder = posix.dirname(file.path);
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), file]);
  }
  const projects = new Map<string, Project>();
  const above = (family: string, folder: string): Project | undefined =>
    projects.get(`${family} ${folder}`) ??
    (folder === '.' ? undefined : above(family, posix.dirname(folder)));

  for (const [folder, own] of [...byFolder].sort(([one], [other]) => depth(one) - depth(other))) {
    const named = (pattern: RegExp): TreeFile[] =>
      own.filter(({ path }) => pattern.test(posix.basename(path)));
    for (const toolchain of TOOLCHAINS) {
      const { family, marker, declares } = toolchain;
      const [markers, outer] = [named(marker), above(family, folder)];
      if (markers.length === 0 || outer?.folder === folder || (outer && declares)) continue;
      projects.set(`${family} ${folder}`, { folder, toolchain, markers, fingerprint: '' });
    }
  }
  // The manifests of a workspace's packages, and the files that those include, count for the project above them.
  const families = new Set([...projects.values()].map(({ toolchain }) => toolchain.family));
  for (const file of files.filter(({ path }) => isInput(path))) {
    for (const project of [...families].flatMap((family) => above(family, posix.dirname(file.path)) ?? [])) {
      if (isInput(file.path, [project.toolchain]))
        project.fingerprint = sha256(project.fingerprint + file.path + file.blob);
    }
  }
  return [...projects.values()];
}

/** `requirements/base.txt` counts as `requirements-base.txt` would. */
function isInput(path: string, toolchains = TOOLCHAINS): boolean {
  const name = posix.basename(path.replace(/(?<=^|\/)requirements\/(?=[^/]+$)/, 'requirements-'));
  return toolchains.some(({ marker, inputs }) => marker.test(name) || inputs.test(name));
}

/** Differs when a file does that a download would run, or that says which program downloads. */
export function downloadCode(files: TreeFile[]): string {
  return sha256(JSON.stringify(files.filter(({ path }) => RUN_BY_DOWNLOADS.test(path))));
}

function depth(folder: string): number {
  return folder === '.' ? 0 : folder.split('/').length;
}
