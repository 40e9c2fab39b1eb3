import type { Input, ListedTool } from '../external/types.ts';
import type { ToolContext } from './define.ts';

/** The one thing that a host process is started for: to list a module's tools, or with `call`, to run one. */
export interface HostRequest {
  module: string;
  call?: { name: string; input: Input; context: Omit<ToolContext, 'signal'> };
}

export type Answer =
  | { type: 'listed'; tools: ListedTool[] }
  | { type: 'returned'; text: string }
  | { type: 'failed'; message: string };

/** `running`: the module has loaded and the input fits, so the tool's own time starts. */
export type Message = Answer | { type: 'running'; timeoutMs?: number };
