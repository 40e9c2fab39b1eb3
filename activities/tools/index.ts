import * as z from 'zod';
import type { CallSummary } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip, oneLine } from '../../workflows/protocol/text.ts';
import { INVALID_JSON, isObject, jsonProblem } from '../model/json.ts';
import type { Model, ToolSchema, ToolUseBlock } from '../model/types.ts';
import { roleHasTool } from '../session/roles.ts';
import { hasHooks } from '../session/settings/hooks.ts';
import type { Spec } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { fetchTool } from './fetch/tool.ts';
import { astGrepTool } from './files/ast-grep.ts';
import { editTool } from './files/edit.ts';
import { globTool } from './files/glob.ts';
import { grepTool } from './files/grep.ts';
import { readTool } from './files/read.ts';
import { writeTool } from './files/write.ts';
import { parseInput, type ParsedCall } from './input.ts';
import { lspTool } from './lsp/tool.ts';
import { searchTool } from './search/tool.ts';
import { askTool } from './session/ask.ts';
import { bashTool } from './session/bash.ts';
import { checkTool } from './session/check.ts';
import type { SessionTool } from './session/context.ts';
import { delegateTool } from './session/delegate.ts';
import { diffTool } from './session/diff.ts';
import { jobTool } from './session/job.ts';
import { proposePlanTool } from './session/propose-plan.ts';
import { proposeUnitsTool } from './session/propose-units.ts';
import { rememberTool } from './session/remember.ts';
import { skillTool } from './session/skill.ts';
import { sleepTool } from './session/sleep.ts';
import { todoTool } from './session/todo.ts';
import { undoTool } from './session/undo.ts';

export const TOOLS: SessionTool[] = [
  readTool,
  writeTool,
  editTool,
  globTool,
  grepTool,
  astGrepTool,
  lspTool,
  bashTool,
  jobTool,
  checkTool,
  diffTool,
  undoTool,
  sleepTool,
  todoTool,
  askTool,
  proposePlanTool,
  proposeUnitsTool,
  delegateTool,
  skillTool,
  rememberTool,
  searchTool,
  fetchTool,
];

/** JSON Schema keywords that validation enforces anyway. Leaving them out keeps every request shorter. */
const OMITTED_KEYWORDS = [
  'additionalProperties',
  'pattern',
  'minLength',
  'maxLength',
  'maxItems',
  'minimum',
  'maximum',
  'exclusiveMinimum',
];

/** The built-in tool that a person means by `name`: Belay's name, Claude Code's or an alias, in any letter case. */
export function findTool(name: string): SessionTool | undefined {
  return TOOLS.find((tool) =>
    [tool.name, tool.claudeName, ...(tool.aliases ?? [])].some(
      (one) => one?.toLowerCase() === name.toLowerCase(),
    ),
  );
}

export function toolsFor(spec: Spec): SessionTool[] {
  return TOOLS.filter((tool) => (tool.offered?.(spec) ?? true) && roleHasTool(spec.role, tool));
}

export function toolSchemas(spec: Spec): ToolSchema[] {
  return toolsFor(spec).map((tool) => {
    const { name, input } = tool;
    const description = tool.descriptionFor?.(spec) ?? tool.description;
    const schema = z.toJSONSchema(input, {
      io: 'input',
      override: ({ jsonSchema }) => OMITTED_KEYWORDS.forEach((keyword) => delete jsonSchema[keyword]),
    });
    delete schema.$schema;
    return { name, description, input_schema: { ...schema, type: 'object' } };
  });
}

/** The tools for a chain that is about to start: Belay's own, then those of MCP servers and the user's modules. */
export async function toolsForChain(work: Work, model: Model): Promise<ToolSchema[]> {
  const builtIn = toolSchemas(work.spec);
  if (!hasExternalTools(work.spec)) return builtIn;
  return (await import('./external/catalog.ts')).withExternalTools(work, builtIn, model);
}

/** Resolves a call of the reply at `head`. One that cannot be made is described so that the model can correct it. */
export async function resolveCall(work: Work, head: string, call: ToolUseBlock): Promise<ParsedCall> {
  const malformed = isObject(call.input) && call.input[INVALID_JSON];
  if (typeof malformed === 'string') {
    return {
      problem: `Not run: the input is not valid JSON. ${jsonProblem(malformed)}. Make the call again, with quotes and backslashes escaped.`,
    };
  }
  const builtIn = builtInTool(work.spec, call);
  if (builtIn) return parseInput(builtIn, call.input);
  const { tools } = (await work.transcripts.read(head)).root;
  const external =
    hasExternalTools(work.spec) &&
    (await (await import('./external/catalog.ts')).findExternalTool(work, tools, call.name));
  if (external) return parseInput(external, call.input);
  return { problem: `There is no tool ${call.name}. You have: ${tools.map(({ name }) => name).join(', ')}.` };
}

export function summarizeCall(spec: Spec, call: ToolUseBlock): CallSummary {
  const { summary, readOnly } = describeCall(spec, call);
  return {
    summary: oneLine(summary, TEXT_LIMITS.summary),
    readOnly,
    preview: clip(JSON.stringify(call.input), TEXT_LIMITS.preview),
  };
}

export function describeCall(spec: Spec, call: ToolUseBlock): Omit<CallSummary, 'preview'> {
  const tool = builtInTool(spec, call);
  // Belay cannot see what an external tool does, so it runs alone, and a checkpoint follows.
  if (!tool && hasExternalTools(spec))
    return { summary: `${call.name} ${JSON.stringify(call.input)}`, readOnly: false };
  const parsed = tool && parseInput(tool, call.input);
  if (!tool || !parsed || 'problem' in parsed) return { summary: `${call.name} (invalid)`, readOnly: true };
  // Nor can it see what a hook does, so a tool with hooks is not read-only either.
  const readOnly =
    tool.readOnlyFor?.(parsed.input, spec) ?? (tool.readOnly && !hasHooks(spec.settings.hooks, tool));
  return { summary: tool.summary(parsed.input), readOnly };
}

export function startsEarly(spec: Spec, call: ToolUseBlock): boolean {
  return builtInTool(spec, call)?.startsEarly === true;
}

function builtInTool(spec: Spec, call: ToolUseBlock): SessionTool | undefined {
  return toolsFor(spec).find(({ name }) => name === call.name);
}

function hasExternalTools({ settings }: Spec): boolean {
  return settings.tools.length > 0 || Object.keys(settings.mcpServers).length > 0;
}
