import { currentTree } from '../workspace/checkpoint.ts';
import {
  commitResult,
  createWorkspace,
  ensureWorkspace,
  moveTip,
  removeWorkspace,
  restore,
  restoreProtected,
  syncWorkspace,
  takeCheckpoint,
} from '../workspace/index.ts';
import { disownNewFiles, resetTree } from '../workspace/leftovers.ts';

/**
 * What a runner can do to a workspace besides commands and file changes. Each takes and returns JSON, and
 * must be idempotent: it is run again if its runner died.
 */
export const operations = {
  createWorkspace,
  ensureWorkspace,
  removeWorkspace,
  takeCheckpoint,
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
