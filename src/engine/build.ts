import { readFile } from 'node:fs/promises';
import { packageFile } from '../../activities/system/home.ts';

/** Written by scripts/build.js. */
export interface Build {
  digest: string;
  builtAt: number;
}

export async function installedBuild(): Promise<Build> {
  return JSON.parse(await readFile(packageFile('dist/build.json'), 'utf8')) as Build;
}

/** An older Belay uses a newer engine as it is, so two installs never take turns replacing each other's. */
export function supersedes(build: Build, other: Build): boolean {
  return build.digest !== other.digest && build.builtAt > other.builtAt;
}
