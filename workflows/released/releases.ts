import { writtenByNewer } from '../protocol/version.ts';
import type { Control } from '../state/control.ts';
import version1 from './frozen/1.js';

export type WorkflowType = 'session' | 'campaign' | 'memory' | 'notification';

/** The workflow code of a release, as `npm run freeze` packs it. It is given its libraries, and run only when needed. */
export type Release = (require: (name: string) => object | undefined) => {
  workflows: Record<WorkflowType, (...args: unknown[]) => Promise<unknown>>;
  newState: Partial<Record<WorkflowType, (input: unknown) => Pick<Control, 'children'>>>;
};

const RELEASES: Release[] = [version1];

export function releaseOf(version: number): Release {
  const release = RELEASES[version - 1];
  if (!release) throw new Error(writtenByNewer("This workflow's input"));
  return release;
}
