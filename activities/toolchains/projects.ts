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

/** The projects among a tree's files. A package of a workspace, with no lock file of its own, is part of the one above. */
export function findProjects(files: TreeFile[]): Project[] {
  const byFolder = new Map<string, TreeFile[]>();
  for (const file of files.filter(({ path }) => isManifest(posix.basename(path)))) {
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
      const { family, marker, inputs, declares } = toolchain;
      const [markers, outer] = [named(marker), above(family, folder)];
      if (markers.length === 0 || outer?.folder === folder || (outer && declares)) continue;
      const fingerprint = sha256(JSON.stringify(named(inputs)));
      projects.set(`${family} ${folder}`, { folder, toolchain, markers, fingerprint });
    }
  }
  return [...projects.values()];
}

function isManifest(name: string): boolean {
  return TOOLCHAINS.some(({ marker, inputs }) => marker.test(name) || inputs.test(name));
}

function depth(folder: string): number {
  return folder === '.' ? 0 : folder.split('/').length;
}
