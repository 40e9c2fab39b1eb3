import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { belayHome } from '../../../activities/system/home.ts';
import {
  createWorkspace,
  inspectRepo,
  takeCheckpoint,
  workspaceFor,
} from '../../../activities/workspace/index.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';

process.env.GIT_CONFIG_GLOBAL = '/dev/null';
process.env.GIT_CONFIG_NOSYSTEM = '1';

const stores = new Map();
const checkpointsOf = (dir) => stores.get(dir) ?? stores.set(dir, makeFolder()).get(dir);

/** Runs git in the user's repository, with its sessions' checkpoints in sight. */
export function gitWithCheckpoints(dir, ...args) {
  const env = { ...process.env, GIT_ALTERNATE_OBJECT_DIRECTORIES: join(checkpointsOf(dir), 'objects') };
  return execFileSync('git', args, { cwd: dir, env, encoding: 'utf8' }).trimEnd();
}

/** Starts a workspace on `dir`. `save` writes files as the agent would and takes a checkpoint. */
export async function start(dir, { id = 's', name = 'one', inPlace = false, ...options } = {}) {
  const repo = { ...(await inspectRepo(dir, { inPlace, ...options })), checkpoints: checkpointsOf(dir) };
  const ws = workspaceFor(belayHome({ BELAY_HOME: makeFolder() }), { repo, id, name, inPlace });
  const created = await createWorkspace(ws, options);
  const session = {
    ...created,
    dir,
    repo,
    ws,
    root: ws.root,
    async save(files = {}) {
      writeFiles(ws.root, files);
      const result = await takeCheckpoint(ws, session.checkpoint, 'step');
      session.checkpoint = result.checkpoint;
      return result;
    },
  };
  return session;
}

export const read = (dir, path) => readFileSync(join(dir, path), 'utf8');

export const filesIn = (dir, commit) =>
  gitWithCheckpoints(dir, 'ls-tree', '-r', '--name-only', commit).split('\n');
