import { hasEnvironment } from '../../activities/session/environments.ts';
import { saveHeaders } from '../../activities/session/model-headers.ts';
import type { Spec } from '../../activities/session/spec.ts';
import { makePrivateFolder } from '../../activities/system/files.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { saveDefinitions, usableServers } from '../../activities/tools/mcp/definitions.ts';
import { loadSettings } from '../config/load.ts';

/**
 * MCP servers' definitions and models' headers may hold secrets, so they never leave the machine where a session
 * began. A session from elsewhere gets this worker's of the same names. Returns the values to mask.
 */
export async function equipSession(spec: Spec, home: Home, env: Environment): Promise<string[]> {
  const wanted = Object.keys(spec.settings.mcpServers);
  const hasHeaders = [...Object.values(spec.models), ...spec.roles.map(({ model }) => model)].some(
    (model) => model?.hasHeaders,
  );
  if ((wanted.length === 0 && !hasHeaders) || (await hasEnvironment(home, spec))) return [];
  const { settings } = await loadSettings({ home, repoRoot: spec.workspace.repo.root, options: {}, env });
  const { usable } = usableServers(settings.mcpServers, env);
  const mcpServers = Object.fromEntries(Object.entries(usable).filter(([name]) => wanted.includes(name)));
  await makePrivateFolder(home.environments);
  return [
    ...(await saveDefinitions(home, { ...spec, settings: { ...spec.settings, mcpServers } }, env)),
    ...(await saveHeaders(home, spec, settings.models, env)),
  ];
}
