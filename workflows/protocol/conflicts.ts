import { someOf } from './text.ts';

const PATHS_NAMED = 50;

/** What a merge has left for an agent to resolve. */
export interface Conflicts {
  /** The paths, whether or not they hold markers. */
  conflicts: string[];
  /** What happened to each. Absent in what version 1 stored, and once the agent has been told. */
  explanation?: string;
}

/** What to tell the agent, if there is anything to resolve. */
export function describeConflicts({ conflicts, explanation }: Conflicts): string | undefined {
  if (explanation) return `Resolve these conflicts, keeping the intent of both sides:\n\n${explanation}`;
  if (conflicts.length === 0) return undefined;
  return `There were conflicts in ${someOf(conflicts, PATHS_NAMED)}. Resolve any that are left, keeping the intent of both sides.`;
}
