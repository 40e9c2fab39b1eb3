import type { Access } from '../../permissions/access.ts';
import { outputIdOf } from '../../store/transcript/outputs.ts';
import { type FileContext, ToolError } from '../tool.ts';

/** What it takes to read a file or a saved output. The call that made an output was allowed already. */
export function accessToRead(path: string): Access[] {
  return outputIdOf(path) === undefined ? [{ kind: 'read', path }] : [];
}

/** Undefined if `path` is an ordinary one. */
export async function loadSavedOutput(path: string, context: FileContext): Promise<string | undefined> {
  const id = outputIdOf(path);
  if (id === undefined) return undefined;
  const output = await context.savedOutput(id);
  if (output === undefined)
    throw new ToolError(`There is no ${path}. Use the id that the clipped result named.`);
  return output;
}
