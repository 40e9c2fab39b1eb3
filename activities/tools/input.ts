import * as z from 'zod';
import type { SessionTool } from './session/context.ts';

export type ParsedCall = { tool: SessionTool; input: unknown } | { problem: string };

export function parseInput(tool: SessionTool, given: unknown): ParsedCall {
  const parsed = tool.input.safeParse(given);
  if (parsed.success) return { tool, input: parsed.data };
  return { problem: `The input does not fit the schema of ${tool.name}:\n${z.prettifyError(parsed.error)}` };
}
