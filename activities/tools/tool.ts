import type * as z from 'zod';
import type { Effect } from '../../workflows/protocol/effects.ts';
import type { ImageBlock } from '../model/types.ts';
import type { Access } from '../permissions/access.ts';
import type { RuleKind } from '../permissions/rule.ts';
import type { FileChange } from '../runner/jobs.ts';
import type { Toolset } from '../session/roles.ts';
import type { JsonSchema } from './coerce.ts';
import type { Synonyms } from './synonyms.ts';

export interface ToolResult {
  /** What the model reads. A long text is clipped for it and kept whole in the store. */
  text: string;
  isError?: boolean;
  /** Where `text` is from, if strangers may have written it. The model then gets it marked as data. */
  outside?: string;
  images?: ImageBlock[];
  /**
   * A tool never writes a file. It proposes changes, which are checked, shown to a person if need be,
   * and applied by the runner exactly once. `text` reaches the model only if they were applied.
   */
  changes?: FileChange[];
  /** In place of `changes`, for those that only git can make. */
  operation?: Operation;
  effect?: Effect;
}

/** Changes that one of the runner's keyed operations makes. They are checked and shown as any others are. */
export interface Operation {
  /** Relative to the workspace. A link among them is replaced, not followed. */
  paths: string[];
  /** The diff that a person approves. */
  preview(): Promise<string>;
  apply(): Promise<ToolResult>;
}

/** What the tools that work on files may use. */
export interface FileContext {
  signal: AbortSignal;
  /** The top of the workspace, with symlinks resolved. Relative paths start here. */
  root: string;
  /** The absolute path that `path` leads to, after `..`, symlinks and names that look the same. It need not exist. */
  resolve(path: string): Promise<string>;
  /** Whether a resolved path may be read without asking. Tools that walk a tree check each file. */
  mayRead(path: string): boolean;
  /** The whole of an output that reached the model clipped, by the id that the clipping named. */
  savedOutput(id: string): Promise<string | undefined>;
}

/** All that the rest of Belay knows of a tool. Other code reads these properties, and keeps no list of names. */
export interface Tool<Input = unknown, Context = FileContext> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Other agents' names for its input, which the model is not shown. A `path` has the usual ones anyway. */
  synonyms?: Synonyms;
  /** For a tool that checks its own input: the schema that the model was shown. */
  externalSchema?: JsonSchema;
  /** Claude Code's name for the same tool. Hooks match it and get it as `tool_name`, and agent files may use it. */
  claudeName?: string;
  /** Other names that an agent file's `tools:` may use for it. */
  aliases?: string[];
  /** Editors pick an icon by it, and show an `edit` as a diff. */
  category?: 'read' | 'edit' | 'search' | 'execute' | 'fetch' | 'think';
  /** The kind of permission rule that governs it. A rule that names the tool instead is refused, with this as the fix. */
  ruleKind?: RuleKind;
  /** The built-in roles that are limited to a toolset get the tool only if it is named here. */
  toolsets?: Toolset[];
  /** An agent file that lists the tool of this name gets this one too. */
  comesWith?: string;
  /** An agent file that lists no such tool defines a read-only subagent. */
  changesFiles?: boolean;
  /** Lines for the system prompt of a session that has the tool. */
  guidelines?: string[];
  /** Read-only calls that stand side by side in a reply run together, and need no checkpoint. */
  readOnly: boolean;
  /** It only looks at files, so it can begin while the reply is still streaming, and be dropped without a trace. */
  startsEarly?: boolean;
  /** One line for logs and the Temporal UI: `edit src/a.ts`. */
  summary(input: Input): string;
  /** What the call needs, with paths as the model gave them. */
  access(input: Input): Access[];
  /** A failure that the model can act on is a result, or a thrown `ToolError`. */
  run(input: Input, context: Context): Promise<ToolResult>;
}

/** Ends a call with this message as its error result. */
export class ToolError extends Error {
  override name = 'ToolError';
}

/** Infers a tool's input type from its schema. */
export function tool<Input, Context = FileContext>(definition: Tool<Input, Context>): Tool<Input, Context> {
  return definition;
}
