import type { ToolSchema } from '../../model/types.ts';
import type { Work } from '../../session/work.ts';
import type { ToolResult } from '../tool.ts';

// An external tool is one whose code is not Belay's: it comes from an MCP server or from the user's module.

export interface Origin {
  kind: 'mcp' | 'custom';
  /** The server's name, or the module's path. */
  name: string;
}

/** A tool as its server or module describes it. */
export interface ListedTool {
  name: string;
  description: string;
  schema: unknown;
  /** Declared read-only or idempotent, so a call whose outcome is unknown may be made again. */
  repeatable: boolean;
}

/** An external tool as it was offered to the model when the chain started. */
export interface ExternalTool {
  origin: Origin;
  /** What its server or module calls it. */
  ownName: string;
  /** What rules, hooks and logs call it. The model may know it by a shorter name. */
  fullName: string;
  repeatable: boolean;
  offer: ToolSchema;
}

export type Input = Record<string, unknown>;

/** A call that was sent but got no answer, so its outcome is unknown. */
export interface UnansweredCall {
  why: string;
  /** Whether another try stands a better chance. It does not after a timeout. */
  worthRetrying: boolean;
}

/** What each kind of origin provides. */
export interface Source {
  list(work: Work, origin: string): Promise<ListedTool[]>;
  call(work: Work, tool: ExternalTool, input: Input): Promise<ToolResult | UnansweredCall>;
}
