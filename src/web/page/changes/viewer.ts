// What the viewer shares with each file. A file far from the window is not rendered, so it can hold no state itself.
import type { ViewType } from 'react-diff-view';
import type { Comparison } from '../../../../activities/workspace/comparison.ts';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import type { FilePatch } from '../../../../activities/workspace/file-patch.ts';
import type { Comments, Viewed } from './review-state.ts';

/** How much of a file the person has asked to see. */
export interface Unfolding {
  /** By default a file is collapsed once it is viewed. */
  isCollapsed?: boolean;
  /** For a file that is not loaded by itself. */
  isWanted?: boolean;
  gaps?: number[];
  lines?: number;
}

export interface Viewer {
  id: string;
  unit: string;
  comparison: Comparison;
  viewType: ViewType;
  viewed: Viewed;
  comments: Comments;
  /** Those loaded so far, so that a file comes back into the window at its full height. */
  patches: Map<string, FilePatch>;
  unfoldingOf: (file: FileDiff) => Unfolding;
  unfold: (file: FileDiff, more: Unfolding) => void;
  goTo: (path: string) => void;
}
