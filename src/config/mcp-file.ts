import { join } from 'node:path';
import * as z from 'zod';
import { serverFields, serverName, serverSchema } from '../../activities/session/settings/mcp.ts';
import { messageOf } from '../../activities/system/errors.ts';
import { explain, printable } from './explain.ts';
import { readJson } from './file.ts';
import type { Entry } from './layers.ts';

const fileSchema = z.object({
  mcpServers: z.record(z.string(), z.unknown(), 'expected the key "mcpServers", with an object of servers'),
});

/** Other programs read this file too, and have keys of their own. */
const namedServer = z.object({ name: serverName, server: serverFields.strip().pipe(serverSchema) });

export function mcpFilePath(repoRoot: string): string {
  return join(repoRoot, '.mcp.json');
}

/** The servers in a repository's `.mcp.json`. It holds no rules, so a fault in it is a note and stops nothing. */
export async function readMcpFile(repoRoot: string): Promise<{ entries: Entry[]; notes: string[] }> {
  const path = mcpFilePath(repoRoot);
  const entries: Entry[] = [];
  const notes: string[] = [];
  const file = await readJson(path, fileSchema).catch((error: unknown) => {
    notes.push(`${messageOf(error)}\nThe MCP servers in that file are left out.`);
  });
  for (const [name, server] of Object.entries(file?.mcpServers ?? {})) {
    const { data, error } = namedServer.safeParse({ name, server });
    if (data) entries.push({ key: 'mcpServers', field: name, value: data.server });
    else {
      const problems = error.issues
        .flatMap(explain)
        .map(({ message }) => message.replace(/^server(\.|: )/, ''));
      notes.push(printable(`The MCP server ${name} in ${path} is left out: ${problems.join('; ')}.`));
    }
  }
  return { entries, notes };
}
