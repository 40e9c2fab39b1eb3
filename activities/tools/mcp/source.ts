import { ProtocolError } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { Work } from '../../session/work.ts';
import { BelayError } from '../../system/errors.ts';
import type { UnansweredCall, ListedTool, Source } from '../external/types.ts';
import type { ToolResult } from '../tool.ts';
import { type Connection, connectTo, isTimeout } from './connection.ts';
import { toToolResult } from './content.ts';
import { mapTexts } from './definitions.ts';
import { withConnection } from './pool.ts';

const MAX_PAGES = 100;

/** Looser than the client's own schema, which would reject a server's whole list for one malformed tool. */
const pageSchema = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string().catch(''),
      inputSchema: z.unknown().default({}),
      annotations: z.object({ readOnlyHint: z.boolean(), idempotentHint: z.boolean() }).partial().catch({}),
      execution: z.object({ taskSupport: z.string().optional() }).catch({}),
    }),
  ),
  nextCursor: z.string().nullish(),
});

export const mcpSource: Source = {
  list: (work, server) =>
    connected(work, server, (connection) =>
      listTools(connection).catch((error: unknown) => {
        throw new BelayError(connection.explain(error, connection.timeouts.startup));
      }),
    ),

  async call(work, { origin, ownName }, input) {
    try {
      const outcome = await connected(work, origin.name, (connection) =>
        callTool(connection, ownName, input, work.signal),
      );
      return 'why' in outcome ? outcome : { ...outcome, outside: `the MCP server ${origin.name}` };
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      return { text: `Not run: the MCP server ${origin.name} is down. ${error.message}`, isError: true };
    }
  },
};

function connected<T>(work: Work, server: string, use: (connection: Connection) => Promise<T>): Promise<T> {
  return withConnection(work, server, () => connectTo(work, server), use);
}

async function listTools(connection: Connection): Promise<ListedTool[]> {
  const { client, timeouts } = connection;
  if (!client.getServerCapabilities()?.tools) return [];
  const options = { timeout: timeouts.startup, signal: AbortSignal.timeout(timeouts.startup) };
  const listed: ListedTool[] = [];
  for (let pages = 0, cursor: string | undefined; pages < MAX_PAGES; pages++) {
    const page = await client.request({ method: 'tools/list', params: { cursor } }, pageSchema, options);
    for (const { name, description, inputSchema, annotations, execution } of page.tools) {
      // A tool that must run as an MCP task cannot be called directly.
      if (execution.taskSupport === 'required') continue;
      const repeatable = annotations.readOnlyHint === true || annotations.idempotentHint === true;
      listed.push(mapTexts({ name, description, schema: inputSchema, repeatable }, connection.mask));
    }
    if (!page.nextCursor) return listed;
    cursor = page.nextCursor;
  }
  throw new Error(`The server's list of tools has more than ${MAX_PAGES} pages.`);
}

async function callTool(
  connection: Connection,
  name: string,
  input: Record<string, unknown>,
  signal: AbortSignal,
): Promise<ToolResult | UnansweredCall> {
  const timeout = connection.timeouts.call;
  try {
    const result = await toToolResult(
      await connection.client.callTool({ name, arguments: input }, { timeout, signal }),
    );
    return { ...result, text: connection.mask(result.text) };
  } catch (error) {
    if (signal.aborted) return { why: 'The user interrupted it.', worthRetrying: false };
    if (error instanceof ProtocolError) return { text: connection.mask(error.message), isError: true };
    return { why: connection.explain(error, timeout), worthRetrying: !isTimeout(error) };
  }
}
