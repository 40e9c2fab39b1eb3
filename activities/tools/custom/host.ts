// The process in which a user's tool module runs, once for each call. There it cannot crash or stall the worker,
// nor read the model's keys, and an edit to it counts at once.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { messageOf } from '../../system/errors.ts';
import { packageFile } from '../../system/home.ts';
import type { ListedTool } from '../external/types.ts';
import type { ToolDefinition } from './define.ts';
import type { Answer, Message, HostRequest } from './messages.ts';

const GRACE_MS = 1000;
const MAX_RESULT = 10_000_000;

const definitionSchema = z.object({
  name: z
    .string()
    .regex(/^(?!mcp__)[\w-]{1,64}$/, 'may have up to 64 letters, digits, _ and -, and no mcp__'),
  description: z.string().min(1),
  input: z.instanceof(z.core.$ZodType, { error: 'expected a zod 4 schema' }),
  timeoutMs: z
    .int()
    .positive()
    .max(2 ** 31 - 1)
    .optional(),
});

const abandoned = new AbortController();

async function handleRequest({ module, call }: HostRequest): Promise<Answer> {
  const tools = await load(module);
  if (!call) return { type: 'listed', tools: tools.map(describe) };

  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) throw new Error(`Not run: ${module} no longer has the tool ${call.name}.`);
  const input = await tool.input.safeParseAsync(call.input);
  if (!input.success)
    throw new Error(`The input does not fit the schema of ${tool.name}:\n${z.prettifyError(input.error)}`);
  await send({ type: 'running', timeoutMs: tool.timeoutMs });
  const value = await tool.run(input.data, { ...call.context, signal: abandoned.signal });
  const text = (typeof value === 'string' ? value : JSON.stringify(value)) ?? '';
  if (text.length > MAX_RESULT)
    throw new Error(`The tool ran, but returned more than ${MAX_RESULT} characters.`);
  return { type: 'returned', text };
}

/** Every export that has a `run`, alone or in a list. */
async function load(module: string): Promise<ToolDefinition[]> {
  if (!existsSync(module)) throw new Error(`There is no file ${module}.`);
  register(pathToFileURL(packageFile('dist/tool-resolver.js')));
  const exported = Object.values((await import(pathToFileURL(module).href)) as object).flat() as unknown[];
  const tools = [...new Set(exported)].filter(
    (value): value is ToolDefinition => typeof (value as Partial<ToolDefinition> | null)?.run === 'function',
  );
  if (tools.length === 0) throw new Error('It exports no tool. Export what defineTool returns.');
  for (const tool of tools) {
    const { error } = definitionSchema.safeParse(tool);
    if (error) throw new Error(`Its tool ${tool.name} is not well defined:\n${z.prettifyError(error)}`);
  }
  return tools;
}

function describe({ name, description, input, readOnly, idempotent }: ToolDefinition): ListedTool {
  const schema = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return { name, description, schema, repeatable: readOnly === true || idempotent === true };
}

function send(message: Message): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

// This process leads a group, which holds whatever the tool has started.
process.on('exit', () => process.kill(-process.pid, 'SIGKILL'));
process.on('disconnect', () => {
  setTimeout(() => process.exit(1), GRACE_MS);
  abandoned.abort();
});
process.on('uncaughtException', (error) => {
  console.error(messageOf(error));
  process.exit(1);
});
const [order] = (await once(process, 'message')) as [HostRequest];
await send(
  await handleRequest(order).catch((error: unknown): Answer => ({
    type: 'failed',
    message: messageOf(error),
  })),
);
process.exit(0);
