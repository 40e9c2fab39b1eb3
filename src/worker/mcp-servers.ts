import { hasEnvironment } from '../../activities/session/environments.ts';
import type { Spec } from '../../activities/session/spec.ts';
import { makePrivateFolder } from '../../activities/system/files.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { saveDefinitions, usableServers } from '../../activities/tools/mcp/definitions.ts';
import { loadSettings } from '../config/load.ts';

/**
 * The definition of an MCP server may hold secrets, so it never leaves the machine where a session began.
 * A session from elsewhere gets this worker's servers of the same names. Returns the values to mask.
 */
export async function provideMcpServers(spec: Spec, home: Home, env: Environment): Promise<string[]> {
  const wanted = Object.keys(spec.settings.mcpServers);
  if (wanted.length === 0 || (await hasEnvironment(home, spec))) return [];
  const { settings } = await loadSettings({ home, repoRoot: spec.workspace.repo.root, options: {}, env });
  const { usable } = usableServers(settings.mcpServers, env);
  const mcpServers = Object.fromEntries(Object.entries(usable).filter(([name]) => wanted.includes(name)));
  await makePrivateFolder(home.environments);
  return saveDefinitions(home, { ...spec, settings: { ...spec.settings, mcpServers } }, env);
}
