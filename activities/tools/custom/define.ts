import type * as z from 'zod';

export interface ToolContext {
  /** The same on every attempt of this call, and on no other call. Pass it to a service that takes such keys. */
  idempotencyKey: string;
  /** The id of the session that calls. */
  session: string;
  /** The absolute path of the session's workspace. */
  workspace: string;
  /** Aborts on a timeout, an interrupt, or the death of the worker. The process is killed a second later. */
  signal: AbortSignal;
}

export interface ToolDefinition<Input extends z.ZodType = z.ZodType> {
  /** Up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** Tells the model what the tool does, and when to use it. */
  description: string;
  /** A zod 4 schema of an object. */
  input: Input;
  /** The tool changes nothing, so a call that a crash has cut off is made again. */
  readOnly?: boolean;
  /** A second run with the same `idempotencyKey` does no harm, so a call that a crash has cut off is made again. */
  idempotent?: boolean;
  /** Ten minutes by default. */
  timeoutMs?: number;
  /** The model reads a string as it is, any other value as JSON, and a thrown error's message. */
  run(input: z.output<Input>, context: ToolContext): unknown;
}

/** A tool of your own. Export it from a module that `tools` in the configuration names. */
export function defineTool<Input extends z.ZodType>(
  definition: ToolDefinition<Input>,
): ToolDefinition<Input> {
  return definition;
}
