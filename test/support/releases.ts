import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';

/** Each released version, its folder in test/histories, and its commit. */
export const RELEASES = [{ version: 1, name: '0.1.0', commit: '7ddbc9d' }];

/** Builds a release with its own dependencies, unless an earlier run has. Returns its folder. */
export function buildRelease({ commit }) {
  const folder = join(tmpdir(), `belay-release-${commit}`);
  if (existsSync(join(folder, 'dist/build.json'))) return folder;
  // In a draft, since another process may be building the same release.
  const draft = mkdtempSync(`${folder}-draft-`);
  try {
    buildIn(draft, commit);
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(join(folder, 'dist/build.json'))) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

function buildIn(folder, commit) {
  const run = (program, args, options = {}) =>
    execFileSync(program, args, { cwd: folder, stdio: 'pipe', ...options });
  const input = run('git', ['archive', commit], { cwd: packageFile('.'), maxBuffer: Infinity });
  run('tar', ['-x'], { input });
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund']);
  run(process.execPath, ['scripts/build.js']);
}
