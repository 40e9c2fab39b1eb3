import * as z from 'zod';
import type { CallSummary } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { fetchTool } from '../extensions/fetch/tool.ts';
import { rememberTool } from '../extensions/memory/tool.ts';
import { searchTool } from '../extensions/search/tool.ts';
import { skillTool } from '../extensions/skills/tool.ts';
import type { ToolSchema, ToolUseBlock } from '../model/types.ts';
import type { Spec } from '../spec.ts';
import { astGrepTool } from './files/ast-grep.ts';
import { editTool } from './files/edit.ts';
import { globTool } from './files/glob.ts';
import { grepTool } from './files/grep.ts';
import { readTool } from './files/read.ts';
import { writeTool } from './files/write.ts';
import { askTool } from './session/ask.ts';
import { bashTool } from './session/bash.ts';
import type { SessionTool } from './session/context.ts';
import { delegateTool } from './session/delegate.ts';
import { jobTool } from './session/job.ts';
import { proposePlanTool } from './session/propose-plan.ts';
import { sleepTool } from './session/sleep.ts';
import { todoTool } from './session/todo.ts';

const TOOLS: SessionTool[] = [
  readTool,
  writeTool,
  editTool,
  globTool,
  grepTool,
  astGrepTool,
  bashTool,
  jobTool,
  sleepTool,
  todoTool,
  askTool,
  proposePlanTool,
  delegateTool,
  skillTool,
  rememberTool,
  searchTool,
  fetchTool,
];

/** Keywords that validation enforces anyway. Leaving them out keeps every request shorter. */
const UNSAID = [
  'additionalProperties',
  'pattern',
  'minLength',
  'maxLength',
  'maxItems',
  'minimum',
  'maximum',
  'exclusiveMinimum',
];

export type ParsedCall = { tool: SessionTool; input: unknown } | { problem: string };

export function toolsFor(spec: Spec): SessionTool[] {
  return TOOLS.filter(
    (tool) => (tool.offered?.(spec) ?? true) && (spec.role?.tools?.includes(tool.name) ?? true),
  );
}

export function toolSchemas(spec: Spec): ToolSchema[] {
  return toolsFor(spec).map(({ name, description, input }) => {
    const schema = z.toJSONSchema(input, {
      io: 'input',
      override: ({ jsonSchema }) => UNSAID.forEach((keyword) => delete jsonSchema[keyword]),
    });
    delete schema.$schema;
    return { name, description, input_schema: { ...schema, type: 'object' } };
  });
}

/** A call that cannot be made is described so that the model can correct it. */
export function parseCall(spec: Spec, call: ToolUseBlock): ParsedCall {
  const tools = toolsFor(spec);
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool)
    return {
      problem: `There is no tool ${call.name}. You have: ${tools.map(({ name }) => name).join(', ')}.`,
    };
  const parsed = tool.input.safeParse(call.input);
  if (parsed.success) return { tool, input: parsed.data };
  return { problem: `The input does not fit the schema of ${tool.name}:\n${z.prettifyError(parsed.error)}` };
}

export function summarizeCall(spec: Spec, call: ToolUseBlock): CallSummary {
  const parsed = parseCall(spec, call);
  if ('problem' in parsed)
    return { summary: oneLine(`${call.name} (invalid)`, TEXT_LIMITS.summary), readOnly: true };
  const { tool, input } = parsed;
  return {
    summary: oneLine(tool.summary(input), TEXT_LIMITS.summary),
    readOnly: tool.readOnlyFor?.(input, spec) ?? tool.readOnly,
  };
}
