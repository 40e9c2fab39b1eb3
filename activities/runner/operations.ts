import { logAgentEdits } from '../workspace/agent-edits.ts';
import { currentTree, peekTree, withBaseVersions } from '../workspace/checkpoint.ts';
import { resetCopy, sealCopy } from '../workspace/clean-copy.ts';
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
import { disownNewFiles } from '../workspace/leftovers.ts';
import { resetTree } from '../workspace/restore.ts';
import { applyUndo, planUndo } from '../workspace/undo.ts';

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
  resetCopy,
  sealCopy,
  withBaseVersions,
  peekTree,
  logAgentEdits,
  planUndo,
  applyUndo,
};

export type Operations = typeof operations;
