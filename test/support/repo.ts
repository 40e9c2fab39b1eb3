import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { defer } from './cleanup.ts';

/** Contents by path; null deletes the file. */
export type Files = Record<string, string | Buffer | null>;

/** An empty throwaway folder, by its real path. */
export function makeFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'belay-test-')));
  defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** A throwaway repository on `main` with the files committed, or with no commit if none are given. */
export function makeRepo(files?: Files) {
  const dir = makeFolder();
  git(dir, 'init', '--quiet', '--initial-branch=main', '--template=');
  if (files) commitFiles(dir, files, 'Start');
  return dir;
}

/** A bare repository, as a forge would hold it. */
export function makeRemote(files: Files = { 'a.txt': 'one\n' }) {
  const dir = makeFolder();
  git(dir, 'clone', '--quiet', '--bare', makeRepo(files), '.');
  return { dir, url: `file://${dir}` };
}

export function filesUnder(folder: string) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

export function writeFiles(dir: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else writeFileSync(path, content);
  }
}

/** Writes the files, commits everything and returns the commit's id. */
export function commitFiles(dir: string, files: Files, message = 'Change files') {
  writeFiles(dir, files);
  git(dir, 'add', '--all');
  git(dir, 'commit', '--quiet', '--allow-empty', '--message', message);
  return git(dir, 'rev-parse', 'HEAD');
}

/** Runs git as a user would, whatever this machine's config says. Returns its output, trimmed at the end. */
export function git(dir: string, ...args: string[]) {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'Test',
    GIT_AUTHOR_EMAIL: 'test@example.com',
    GIT_COMMITTER_NAME: 'Test',
    GIT_COMMITTER_EMAIL: 'test@example.com',
  };
  return execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

/** The files under `folder` that hold `text`, by their paths in it. */
export function filesHolding(folder, text) {
  const args = ['--recursive', '--files-with-matches', '--fixed-strings', '--devices=skip', '-e', text, '.'];
  return spawnSync('grep', args, { cwd: folder, encoding: 'utf8' }).stdout.match(/(?<=^\.\/).+/gm) ?? [];
}
