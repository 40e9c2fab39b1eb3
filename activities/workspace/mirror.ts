// A repository that is named by its URL is worked on through a clone in each home, its mirror.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError, hasCode } from '../system/errors.ts';
import { makePrivateFolder } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import type { Home } from '../system/home.ts';
import { inTurn } from '../system/in-turn.ts';
import { exists, removeFolder } from './folders.ts';
import { overNetwork } from './git-process.ts';
import { type GitContext, git, lookUp, tryGit } from './git.ts';
import { branchName } from './names.ts';

const LOCK_TRIES = 20;
const LOCK_PAUSE_MS = 250;

export interface Mirror {
  url: string;
  root: string;
  gitDir: string;
  /** Unique to this clone, so that a new clone at the same path is not mistaken for the old one. */
  id: string;
}

/** This home's mirror of `url`, which is cloned if need be. */
export function openMirror(home: Home, url: string): Promise<Mirror> {
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/]*:[^/]*@/i.test(url)) {
    throw new UsageError(
      "The repository's URL holds credentials, which would show in the session's history. Take them out, and give git a credential helper or an SSH key.",
    );
  }
  const root = join(home.mirrors, sha256(url).slice(0, 16));
  const gitDir = join(root, '.git');
  return inTurn(root, async () => {
    if (!(await exists(root))) await clone(url, root);
    return { url, root, gitDir, id: await readFile(join(gitDir, 'belay/id'), 'utf8') };
  });
}

/** Brings the branches, and the checkout that configuration is read from, up to date. Belay's own branches stay. */
export function refreshMirror({ url, root }: Mirror): Promise<void> {
  const branches = ['+refs/heads/*:refs/heads/*', '^refs/heads/belay/*'];
  return inTurn(root, async () => {
    await runMirrorGit(root, url, [
      'fetch',
      '--quiet',
      '--prune',
      '--update-head-ok',
      '--',
      url,
      ...branches,
    ]);
    await runMirrorGit(root, url, ['reset', '--quiet', '--hard']);
  });
}

/** Fetches a commit that the mirror lacks, even one that no branch leads to any more. */
export async function fetchCommit(mirror: Mirror, commit: string): Promise<void> {
  const has = (): Promise<string | undefined> => lookUp(mirrorContext(mirror.root), `${commit}^{commit}`);
  if (await has()) return;
  await refreshMirror(mirror);
  if (!(await has()))
    await runMirrorGit(mirror.root, mirror.url, ['fetch', '--quiet', '--', mirror.url, commit]);
}

/** Where the session's branch is at the URL, if it is there. */
export async function remoteBranch({ url, root }: Mirror, id: string): Promise<string | undefined> {
  const ref = `refs/heads/${branchName(id)}`;
  const lines = (await runMirrorGit(root, url, ['ls-remote', '--', url, ref])).split('\n');
  return lines.map((line) => line.split('\t')).find(([, name]) => name === ref)?.[0];
}

export async function checkRemoteBranchIsFree(mirror: Mirror, id: string): Promise<void> {
  if (!(await remoteBranch(mirror, id))) return;
  throw new UsageError(`${mirror.url} has a branch ${branchName(id)} already. Delete it, or use another id.`);
}

/** The only write to the URL: the session's own branch moves to `to`, if it is still at `from`. */
export async function pushBranch(
  mirror: Mirror,
  id: string,
  from: string | undefined,
  to: string,
): Promise<void> {
  const { url, root } = mirror;
  const ref = `refs/heads/${branchName(id)}`;
  const flags = ['--no-follow-tags', '--no-recurse-submodules', `--force-with-lease=${ref}:${from ?? ''}`];
  await runMirrorGit(root, url, ['push', '--quiet', ...flags, '--', url, `${to}:${ref}`]);
}

/** Clones into a temporary folder and renames it, so that a half-made mirror is never seen. */
async function clone(url: string, root: string): Promise<void> {
  const draft = `${root}.${randomUUID()}`;
  await makePrivateFolder(dirname(root));
  try {
    await runMirrorGit(dirname(root), url, [
      'clone',
      '--quiet',
      '--template=',
      '--origin=origin',
      '--',
      url,
      draft,
    ]);
    // Checkpoints from other hosts have no ref here, so nothing may be collected.
    await git(mirrorContext(draft), ['config', 'gc.auto', '0']);
    // Its remote-tracking branches would never be brought up to date.
    await git(mirrorContext(draft), ['remote', 'remove', 'origin']);
    await mkdir(join(draft, '.git/belay'));
    await writeFile(join(draft, '.git/belay/id'), randomUUID());
    await rename(draft, root);
  } catch (error) {
    // Another process has made one meanwhile.
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  } finally {
    await removeFolder(draft);
  }
}

/** Runs git, and retries while another process holds a lock in the mirror. */
async function runMirrorGit(cwd: string, url: string, args: string[]): Promise<string> {
  for (let tries = 1; ; tries++) {
    const { ok, stdout, stderr } = await tryGit(mirrorContext(cwd), args);
    if (ok) return stdout.toString();
    if (tries === LOCK_TRIES || !/\.lock'|cannot lock ref/.test(stderr)) {
      throw new UsageError(
        `git ${args[0]} failed for ${url}. Check the URL, and that git on this machine has access to it.\n${stderr}`,
      );
    }
    await sleep(LOCK_PAUSE_MS);
  }
}

function mirrorContext(cwd: string): GitContext {
  return overNetwork({ cwd, env: { GIT_LFS_SKIP_SMUDGE: '1' }, config: { 'core.hooksPath': '/dev/null' } });
}
