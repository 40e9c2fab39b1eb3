export { commitResult, moveTip, readTip, type Published } from './branch.ts';
export {
  baseMoved,
  baseOf,
  changedFiles,
  diff,
  diffstat,
  lockFilesFingerprint,
  streamDiff,
} from './changes.ts';
export type { ChangedFile, DiffOptions, Diffstat } from './changes.ts';
export { createWorkspace, ensureWorkspace, type Created, type CreateOptions } from './create.ts';
export { workspaceEnvironment } from './environment.ts';
export { mergeResult, type Merged } from './merge.ts';
export { branchName } from './names.ts';
export { restoreProtected } from './protect.ts';
export { inspectRepo, type Repo } from './repo.ts';
export { restore } from './restore.ts';
export { takeCheckpoint, type Checkpointed } from './checkpoint.ts';
export { applyOnto, syncWorkspace, unresolvedConflicts, type Applied, type Synced } from './sync.ts';
export { gitReadPaths, removeWorkspace, workspaceFor, type Workspace } from './workspace.ts';
