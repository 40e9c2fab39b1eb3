import { appendFile, cp, mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { removeFolder } from './folders.ts';
import { database, git, usersDatabase, withEnv } from './git.ts';
import { branchName } from './names.ts';
import { isPartialClone, readConfig } from './repo.ts';
import { patternsFile } from './sparse.ts';
import type { Tracker } from './tracker.ts';
import { bookkeeping, throughCheckoutLink } from './workspace.ts';

/**
 * Gives the files a new `.git` with HEAD at `head`: what `git clone --shared` makes, but also for a shallow
 * repository, which that command would copy. It is built outside and moved in, because running git in the
 * old one would obey whatever the agent configured there.
 */
export async function createAgentClone(tracker: Tracker, head: string): Promise<void> {
  const { ws, gitDir, root } = tracker;
  const draft = bookkeeping(ws, 'clone');
  const clone = join(draft, '.git');
  await removeFolder(draft);
  const format = `--object-format=${head.length === 64 ? 'sha256' : 'sha1'}`;
  const branch = `--initial-branch=${branchName(ws.id)}`;
  const [refs, settings] = await Promise.all([
    git(database(tracker), ['for-each-ref', '--format=%(objectname) %(refname)', ...SHARED_REFS]),
    repositorySettings(tracker),
    git({ cwd: ws.folder, config: FILES }, ['init', '--quiet', '--template=', format, branch, draft]),
  ]);
  const alternates = [gitDir, tracker.checkpoints].flatMap((folder) =>
    folder ? `${throughCheckoutLink(ws, join(folder, 'objects'))}\n` : [],
  );
  // The session's own branch is a loose ref, which wins over the packed one of the same name.
  await mkdir(join(clone, 'refs/heads/belay'), { recursive: true });
  await Promise.all([
    writeFile(join(clone, 'refs/heads', branchName(ws.id)), `${head}\n`),
    writeFile(join(clone, 'packed-refs'), refs && `${refs}\n`),
    writeFile(join(clone, 'objects/info/alternates'), alternates.join('')),
    appendFile(join(clone, 'config'), settings + cloneConfig(tracker)),
    ...CARRIED_FILES.map((name) =>
      ifExists(cp(join(gitDir, name), join(clone, name), { dereference: true })),
    ),
    isSparse(tracker) && cp(patternsFile(ws), join(clone, 'info/sparse-checkout')),
    !tracker.prefix && writeFile(bookkeeping(ws, 'shared-refs'), refs),
    // Copy the private index: with its file times, the agent's first `git status` need not read every file.
    cp(tracker.index, join(clone, 'index'), { preserveTimestamps: true }),
  ]);
  const context = withEnv(tracker.context, { GIT_INDEX_FILE: join(clone, 'index') });
  await git(context, ['read-tree', '--reset', head]);
  await removeFolder(join(root, '.git'));
  await rename(clone, join(root, '.git'));
}

const SHARED_REFS = ['refs/heads', 'refs/remotes', 'refs/tags'];
const CARRIED_FILES = ['shallow', 'info/exclude', 'info/attributes'];
/** Settings about files and history. None names a program, a path or a remote. */
const CARRIED_SETTING =
  /^(core\.(autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|precomposeunicode|whitespace|abbrev|quotepath)|diff\.(algorithm|renames|renamelimit)|merge\.(conflictstyle|renormalize)|i18n\.\w+)$/;
const FILES = { 'init.defaultRefFormat': 'files' };

const LFS = `[filter "lfs"]
  clean = git-lfs clean -- %f
  smudge = git-lfs smudge -- %f
  process = git-lfs filter-process
`;

function isSparse({ ws, prefix }: Tracker): boolean {
  return ws.repo.sparse !== undefined && !prefix;
}

async function repositorySettings(tracker: Tracker): Promise<string> {
  const config = await readConfig({ ...usersDatabase(tracker), config: {} });
  const settings = [...config].filter(([key]) => CARRIED_SETTING.test(key));
  if (isSparse(tracker)) settings.push(['core.sparseCheckout', 'true']);
  // Without it, git takes a file that was never fetched for damage, and refuses to commit.
  if (isPartialClone(config)) settings.push(['extensions.partialClone', 'none']);
  return settings
    .map(([key, value]) => `[${key.replace('.', ']\n  ')} = ${JSON.stringify(value)}\n`)
    .join('');
}

function cloneConfig({ ws }: Tracker): string {
  const { identity, filters } = ws.repo;
  return `[user]
  name = ${JSON.stringify(identity.name)}
  email = ${JSON.stringify(identity.email)}
[commit]
  gpgSign = false
[tag]
  gpgSign = false
[gc]
  auto = 0
${filters.includes('lfs') ? LFS : ''}`;
}
