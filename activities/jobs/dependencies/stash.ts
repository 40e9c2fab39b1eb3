// When Belay has had to download a project's dependencies, it keeps them for the repository's next workspace.
import { mkdir, mkdtemp, readdir, rename } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import type { Work } from '../../session/work.ts';
import { sha256 } from '../../system/hash.ts';
import type { Project, TreeFile } from '../../toolchains/projects.ts';
import { copyOnWrite, exists, isRealFolder, isWithin, removeFolder } from '../../workspace/folders.ts';
import { mountPoint } from '../../workspace/workspace.ts';
import { sharedFolder } from './known.ts';

export interface Stash {
  /** Copies the kept dependencies into the workspace, and returns whether there were any. */
  restore(): Promise<boolean>;
  /** Keeps the workspace's, in place of those of any other lock file. No install script has run in them yet. */
  keep(): Promise<void>;
}

/** Only where each workspace is seen at the same path, since what is installed holds that path. */
export function stashOf({ home, spec }: Work, project: Project, files: TreeFile[]): Stash | undefined {
  const { workspace } = spec;
  const { folder: installed, family } = project.toolchain;
  if (!mountPoint(workspace) || !installed || installed.includes('/')) return undefined;
  const all = join(sharedFolder(home, workspace.repo), sha256(`${family} ${project.folder}`).slice(0, 16));
  const kept = join(all, project.fingerprint.slice(0, 16));
  const packages = files
    .filter(({ path }) => posix.basename(path) === 'package.json')
    .map(({ path }) => posix.dirname(path));
  const folders = [
    ...new Set([project.folder, ...packages.filter((folder) => isWithin(project.folder, folder))]),
  ];

  async function copy(from: string, to: string): Promise<void> {
    for (const path of folders.map((folder) => join(folder, installed ?? ''))) {
      if (!(await isRealFolder(from, path)) || (await exists(join(to, path)))) continue;
      await mkdir(dirname(join(to, path)), { recursive: true });
      await copyOnWrite(join(from, path), join(to, path));
    }
  }

  return {
    async restore() {
      if (!(await exists(kept))) return false;
      await copy(kept, workspace.root);
      return true;
    },
    async keep() {
      await mkdir(all, { recursive: true, mode: 0o700 });
      for (const name of await readdir(all))
        if (!name.startsWith('draft-') && join(all, name) !== kept) await removeFolder(join(all, name));
      const draft = await mkdtemp(join(all, 'draft-'));
      // It only saves time, so neither a full disk nor a rival's copy is worth a failure.
      await copy(workspace.root, draft)
        .then(() => rename(draft, kept))
        .catch(() => removeFolder(draft));
    },
  };
}
