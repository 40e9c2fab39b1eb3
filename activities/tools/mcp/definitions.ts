import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ServerConfig } from '../../session/settings/mcp.ts';
import type { Spec } from '../../session/spec.ts';
import { splitEnvironment } from '../../system/environment.ts';
import { BelayError, ifExists } from '../../system/errors.ts';
import { writeDurably } from '../../system/files.ts';
import type { Environment, Home } from '../../system/home.ts';
import { fillIn, missingVariable, usableVariables } from '../../system/variables.ts';

// Any part of a server's definition may hold a secret. So the store gets only the servers' names, and the
// definitions stay in a private file on the host where the session began, beside its environment.

/** Known only when the server starts: a fork or a unit has a workspace of its own. */
const WORKSPACE = '${BELAY_WORKSPACE}';

type Servers = Record<string, ServerConfig>;

interface Definition {
  server: ServerConfig;
  /** Values to mask in whatever the server says. */
  secrets: string[];
}

/** Leaves out the servers that are disabled, and with a note, those that need a variable that is not set. */
export function usableServers(servers: Servers, shell: Environment): { usable: Servers; notes: string[] } {
  const notes: string[] = [];
  const usable = Object.entries(servers).filter(([name, server]) => {
    if (server.disabled) return false;
    const missing = missingVariable(expand(server, shell, '').used, shell);
    if (!missing) return true;
    notes.push(`The MCP server ${name} is left out: it needs ${missing}.`);
    return false;
  });
  return { usable: Object.fromEntries(usable), notes };
}

/**
 * Saves the definitions and returns their secrets for masking, since a command could print one by reading the
 * file that holds it.
 */
export async function saveDefinitions(home: Home, spec: Spec, shell: Environment): Promise<string[]> {
  const entries = Object.entries(spec.settings.mcpServers).map(([name, config]): [string, Definition] => {
    const { server, used } = expand(config, shell, spec.workspace.repo.root);
    return [name, { server, secrets: secretsOf(server, used) }];
  });
  if (entries.length > 0)
    await writeDurably(
      pathOf(home, spec),
      JSON.stringify({ version: 1, definitions: Object.fromEntries(entries) }),
    );
  return entries.flatMap(([, { secrets }]) => secrets);
}

export async function loadDefinition(home: Home, spec: Spec, name: string): Promise<Definition> {
  const text = await ifExists(readFile(pathOf(home, spec), 'utf8'));
  const found = text && (JSON.parse(text) as { definitions: Record<string, Definition> }).definitions[name];
  if (!found) {
    throw new BelayError(
      "Its definition is kept in the BELAY_HOME that the session was started from, which is not this worker's.",
    );
  }
  const { root } = spec.workspace;
  const server = mapTexts(found.server, (text) => text.replaceAll(WORKSPACE, () => root));
  return { ...found, server: { ...server, args: server.args?.map((arg) => (arg === '.' ? root : arg)) } };
}

export function asTexts(record: ServerConfig['env'] = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, String(value)]));
}

function expand(
  config: ServerConfig,
  shell: Environment,
  checkout: string,
): { server: ServerConfig; used: Environment } {
  const variables = usableVariables(shell)
    .set('CLAUDE_PROJECT_DIR', checkout)
    .set('BELAY_WORKSPACE', WORKSPACE);
  const used: Environment = {};
  return { server: mapTexts(config, (text) => fillIn(text, variables, used)), used };
}

/** Changes every text in a JSON value. */
export function mapTexts<T>(json: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(json), (_, value: unknown) =>
    typeof value === 'string' ? change(value) : value,
  ) as T;
}

/** Whatever is named like a secret: a variable, a header, a flag or a part of the URL's query. */
function secretsOf({ env, headers, args = [], url = '' }: ServerConfig, used: Environment): string[] {
  const words = args.flatMap((arg) => String(arg).split(/(?<=^-[\w-]+)=/));
  const named = [
    ...Object.entries({ ...used, ...asTexts(env), url }),
    // The token of `Bearer TOKEN` may be echoed without its scheme.
    ...Object.entries(asTexts(headers)).map(([name, value]) => [name, value.replace(/^\w+ /, '')] as const),
    ...words.map((word, at) => [words[at - 1]?.match(/^-.*/)?.[0] ?? '', word] as const),
    ...new URLSearchParams(url.split('?')[1]),
  ];
  return named.flatMap(
    ([name, value]) => splitEnvironment({ [name.replaceAll('-', '_')]: value }, []).secrets,
  );
}

function pathOf(home: Home, { environment }: Spec): string {
  return join(home.environments, `${environment}.mcp.json`);
}
