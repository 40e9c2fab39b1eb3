import {
  commitResult,
  createWorkspace,
  ensureWorkspace,
  moveTip,
  removeWorkspace,
  restore,
  restoreProtected,
  snapshot,
  syncWorkspace,
} from '../workspace/index.ts';
import { disownNewFiles, resetTree } from '../workspace/leftovers.ts';
import { currentTree } from '../workspace/snapshot.ts';

/**
 * What a runner can do to a workspace besides commands and file changes. Each takes and returns JSON, and
 * must be idempotent: it is run again if its runner died.
 */
export const operations = {
  createWorkspace,
  ensureWorkspace,
  removeWorkspace,
  snapshot,
  restore,
  restoreProtected,
  syncWorkspace,
  commitResult,
  moveTip,
  currentTree,
  resetTree,
  disownNewFiles,
};

export type Operations = typeof operations;
