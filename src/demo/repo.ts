import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git } from '../../activities/workspace/git.ts';
import { writeCommit } from '../../activities/workspace/objects.ts';

/** Makes the repository in a new temporary folder, and returns its path. */
export async function makeRepo(name: string, files: Record<string, string>): Promise<string> {
  const cwd = join(await mkdtemp(join(tmpdir(), 'belay-demo-')), name);
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), content);
  }
  // Plumbing, so that the user's hooks, signing and ignore rules play no part.
  const here = { cwd, config: { 'core.hooksPath': '/dev/null' } };
  await git(here, ['init', '--quiet', '--initial-branch=main', '--template=']);
  await git(here, ['add', '--force', '.']);
  const commit = { tree: await git(here, ['write-tree']), parents: [], message: 'Start' };
  await git(here, ['update-ref', 'HEAD', await writeCommit({ gitDir: join(cwd, '.git') }, commit)]);
  return cwd;
}
