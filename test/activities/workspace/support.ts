import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { belayHome } from '../../../activities/system/home.ts';
import {
  createWorkspace,
  inspectRepo,
  takeCheckpoint,
  workspaceFor,
} from '../../../activities/workspace/index.ts';
import { git, makeFolder, writeFiles } from '../../support/repo.ts';

process.env.GIT_CONFIG_GLOBAL = '/dev/null';
process.env.GIT_CONFIG_NOSYSTEM = '1';

/** Starts a workspace on `dir`. `save` writes files as the agent would and takes a checkpoint. */
export async function start(dir, { id = 's', name = 'one', inPlace = false, ...options } = {}) {
  const repo = await inspectRepo(dir, { inPlace, ...options });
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

export const filesIn = (dir, commit) => git(dir, 'ls-tree', '-r', '--name-only', commit).split('\n');
