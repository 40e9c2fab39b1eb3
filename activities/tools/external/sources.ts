import type { Origin, Source } from './types.ts';

/** Loaded on demand, so that a session with only custom tools never loads the MCP client. */
export async function sourceOf({ kind }: Origin): Promise<Source> {
  return kind === 'mcp'
    ? (await import('../mcp/source.ts')).mcpSource
    : (await import('../custom/source.ts')).customSource;
}
