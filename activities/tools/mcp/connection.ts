import {
  Client,
  ProtocolError,
  SSEClientTransport,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  UnauthorizedError,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { clip } from '../../../workflows/protocol/text.ts';
import { loadEnvironment } from '../../session/environments.ts';
import type { ServerConfig } from '../../session/settings/mcp.ts';
import type { Work } from '../../session/work.ts';
import { splitEnvironment } from '../../system/environment.ts';
import { BelayError, messageOf } from '../../system/errors.ts';
import { packageFile } from '../../system/home.ts';
import { webFetch } from '../../system/http.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { OutputTail } from '../external/output-tail.ts';
import { asTexts, loadDefinition } from './definitions.ts';

const STARTUP_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 10 * 60_000;
/** The timeout for a ping, and for ending an HTTP session. */
const SHORT_TIMEOUT_MS = 5000;
const MAX_ERROR = 1000;

export interface Connection {
  client: Client;
  timeouts: { startup: number; call: number };
  isOpen(): boolean;
  answers(): Promise<boolean>;
  /** Takes the session's and the server's secrets out of what the server said. */
  mask: (text: string) => string;
  /** Describes a failed request whose limit was `timeoutMs`, with the end of the server's stderr. */
  explain(error: unknown, timeoutMs: number): string;
  close(): Promise<void>;
}

/** Starts or reaches the server, and shakes hands. A failure is worded for people, and holds no secret. */
export async function connectTo({ home, spec, secrets: shared }: Work, name: string): Promise<Connection> {
  const [{ server, secrets: own }, env, manifest] = await Promise.all([
    loadDefinition(home, spec, name),
    loadEnvironment(home, spec),
    readFile(packageFile('package.json'), 'utf8'),
  ]);
  const secrets = [...own, ...splitEnvironment(env, []).secrets];
  const mask = (text: string): string => maskSecrets(text, [...secrets, ...shared()]);
  const stderr = new OutputTail();
  const { version } = JSON.parse(manifest) as { version: string };
  // Asking a local server which protocol it speaks would start it twice.
  const mode = server.url && server.type !== 'sse' ? 'auto' : 'legacy';
  const client = new Client({ name: 'belay', version }, { versionNegotiation: { mode } });

  let transport: Transport;
  if (server.url) transport = remoteTransport(server.url, server);
  else {
    const local = new StdioClientTransport({
      command: process.execPath,
      args: [packageFile('dist/mcp-tether.js'), server.command ?? '', ...(server.args ?? []).map(String)],
      env: { ...(env as Record<string, string>), ...asTexts(server.env) },
      // A server runs outside the sandbox, so a relative path must not lead to code that the agent can change.
      cwd: resolve(spec.workspace.repo.root, server.cwd ?? ''),
      stderr: 'pipe',
    });
    local.stderr?.on('data', stderr.add);
    transport = local;
  }

  const connection: Connection = {
    client,
    timeouts: {
      startup: server.startupTimeout ?? STARTUP_TIMEOUT_MS,
      call: server.timeout ?? CALL_TIMEOUT_MS,
    },
    isOpen: () => client.transport !== undefined,
    answers: () => client.ping({ timeout: SHORT_TIMEOUT_MS }).then(() => true, isSignOfLife),
    mask,
    explain: (error, timeoutMs) => clip(mask(describe(error, timeoutMs)), MAX_ERROR) + stderr.quote(mask),
    async close() {
      if (transport instanceof StreamableHTTPClientTransport) {
        const goodbye = transport.terminateSession().catch(() => {}); // The server may be gone.
        await Promise.race([goodbye, sleep(SHORT_TIMEOUT_MS, undefined, { ref: false })]);
      }
      await client.close();
      await transport.close();
    },
  };
  const timeout = connection.timeouts.startup;
  try {
    // The client's own timeout covers requests, but not an event stream that never opens.
    await Promise.race([client.connect(transport, { timeout }), expire(timeout)]);
    return connection;
  } catch (error) {
    await connection.close();
    throw new BelayError(connection.explain(error, timeout));
  }
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

function remoteTransport(url: string, { type, headers }: ServerConfig): Transport {
  if (!/^https?:/i.test(url) || !URL.canParse(url))
    throw new BelayError('Its "url" must start with http:// or https://.');
  const options = { fetch: webFetch, requestInit: { headers: asTexts(headers) } };
  return new (type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options);
}

async function expire(ms: number): Promise<never> {
  await sleep(ms, undefined, { ref: false });
  throw new SdkError(SdkErrorCode.RequestTimeout, 'timed out');
}

/** An error reply to `ping` still shows that the server is alive: not every server or protocol version supports it. */
function isSignOfLife(error: unknown): boolean {
  return (
    error instanceof ProtocolError ||
    (error instanceof SdkError && error.code === SdkErrorCode.MethodNotSupportedByProtocolVersion)
  );
}

function describe(error: unknown, timeoutMs: number): string {
  if (isTimeout(error)) return `The server did not answer within ${timeoutMs / 1000} s.`;
  if (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed)
    return 'The server exited or hung up.';
  if (
    error instanceof UnauthorizedError ||
    (error instanceof SdkHttpError && [401, 403].includes(error.status))
  )
    return 'The server refused the credentials. Give it a token in its "headers"; Belay does not sign in with OAuth.';
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  return `${messageOf(error)}${cause}`;
}
