import type { Model } from '../model/types.ts';
import { UNITS_A_PAGE } from '../store/units.ts';

/** A group of tools for built-in roles. Each tool declares the toolsets that it belongs to. */
export type Toolset = 'research' | 'planning' | 'audit';

/** What a subagent is for. */
export interface Role {
  name: string;
  /** Tells the parent when to choose it. */
  description: string;
  prompt: string;
  /** It cannot change files, so it can work beside others. */
  readOnly: boolean;
  /** Limits the role to these tools. Agent files set it, and so do the built-in roles in older specs. */
  tools?: string[];
  /** Limits the role to the tools of this toolset. With neither limit, it has all that a session has. */
  toolset?: Toolset;
  /** By default, the parent's. */
  model?: Model;
  /** It is given the user's task with its own. */
  seesTask?: boolean;
  /** Set for an auditor: the purpose of its requests. It gets no instructions or skills, which an agent could write. */
  audits?: 'audit' | 'judge';
}

export function roleHasTool(role: Role | undefined, tool: { name: string; toolsets?: Toolset[] }): boolean {
  if (role?.tools) return role.tools.includes(tool.name);
  if (role?.toolset) return tool.toolsets?.includes(role.toolset) ?? false;
  return true;
}

export const BUILT_IN_ROLES: Role[] = [
  {
    name: 'explorer',
    description: 'finds things in the code and explains how they work',
    prompt:
      'Search widely, then read what matters. Answer the question first, and back each claim with a path and a line. Say what you looked for and did not find.',
    readOnly: true,
    toolset: 'research',
  },
  {
    name: 'coder',
    description: 'makes one well-defined change',
    prompt:
      'Make the change and check it. Report the files that you changed, what you ran and what it showed, and anything left undone.',
    readOnly: false,
  },
  {
    name: 'tester',
    description: 'writes and runs tests',
    prompt:
      "Write tests of behaviour in the repository's own style, edge cases included, and run them. Change no code but tests: report a bug, with the test that shows it, rather than fix it.",
    readOnly: false,
  },
  {
    name: 'reviewer',
    description: 'looks for bugs in the changes so far',
    prompt:
      'Read the work with the diff tool, and the code around it. Look for what the task asks and the work lacks, wrong behaviour, missed callers and weakened tests, not for matters of taste. Report each finding with its path, its line and a case that fails, worst first. If there are none, say so.',
    readOnly: true,
    seesTask: true,
    toolset: 'research',
  },
];

export const PLANNER: Role = {
  name: 'planner',
  description: 'splits a task into units',
  prompt: `Split the task into units, each of which one agent can finish alone and which leaves the checks passing once its dependencies have landed. Units run side by side, so give each its own files, and name a dependency only where there is one. Settle in the conventions whatever they must do alike. Look at the code first. Then call propose_units, once, with at most ${UNITS_A_PAGE}. Finish with your analysis, which the user reads before approving: what you found, why you split it so, and the risks.`,
  readOnly: true,
  toolset: 'planning',
};
