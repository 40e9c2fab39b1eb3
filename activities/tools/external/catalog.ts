import { clip } from '../../../workflows/protocol/text.ts';
import type { Model, ToolSchema } from '../../model/types.ts';
import { roleHasTool } from '../../session/roles.ts';
import type { Spec } from '../../session/spec.ts';
import type { Work } from '../../session/work.ts';
import { ifDamaged } from '../../store/store.ts';
import { messageOf } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { SessionTool } from '../session/context.ts';
import { offerTools, serverPrefix } from './offer.ts';
import { sourceOf } from './sources.ts';
import { asSessionTool } from './tool.ts';
import type { ExternalTool, Origin } from './types.ts';

/** What each origin listed when it last answered. */
const LISTINGS = 'tool-listings';
/** For each list of tools offered to a chain, the servers and modules that they came from. */
const CATALOGS = 'tool-catalogs';
const MAX_TOOLS = 500;
const MAX_WARNING = 2000;

/** Asks every server and module for its tools, and returns the whole list for a new chain's root. */
export async function withExternalTools(
  work: Work,
  builtIn: ToolSchema[],
  model: Model,
): Promise<ToolSchema[]> {
  const { mcpServers, tools: modules } = work.spec.settings;
  const origins = [
    ...Object.keys(mcpServers).map((name): Origin => ({ kind: 'mcp', name })),
    ...modules.map((name): Origin => ({ kind: 'custom', name })),
  ];
  const listings = await Promise.all(origins.map((origin) => toolsOf(work, origin)));

  const taken = new Set(builtIn.map(({ name }) => name));
  const catalog: ExternalTool[] = [];
  for (const tool of listings.flat().filter((tool) => isInRole(work.spec, tool))) {
    if (taken.has(tool.offer.name))
      warn(work, `The tool ${tool.fullName} of ${nameOf(tool.origin)} is left out: another has that name.`);
    else catalog.push(tool);
    taken.add(tool.offer.name);
  }
  const room = Math.min(MAX_TOOLS, Math.max(0, (model.maxTools ?? Infinity) - builtIn.length));
  const [firstDropped] = catalog.splice(room);
  const limit = room < MAX_TOOLS ? `${model.name} takes ${model.maxTools}` : `A session takes ${MAX_TOOLS}`;
  if (firstDropped) warn(work, `${limit} tools. Those from ${firstDropped.fullName} on are left out.`);

  const offered = [...builtIn, ...catalog.map(({ offer }) => offer)];
  await work.store.putIfAbsent(CATALOGS, keyOf(work.spec, offered), catalog);
  return offered;
}

/** The tool that a chain was `offered` under this name, whatever its origin has listed since. */
export async function findExternalTool(
  work: Work,
  offered: ToolSchema[],
  name: string,
): Promise<SessionTool | undefined> {
  const catalog = await work.store.get<ExternalTool[]>(CATALOGS, keyOf(work.spec, offered));
  const tool = catalog?.find(({ offer }) => offer.name === name);
  return tool && asSessionTool(tool);
}

/** An origin that is down keeps the tools that it had: it may be back by the time that one is called. */
async function toolsOf(work: Work, origin: Origin): Promise<ExternalTool[]> {
  const key = keyOf(work.spec, origin);
  let listed;
  try {
    listed = await (await sourceOf(origin)).list(work, origin.name);
  } catch (error) {
    const earlier = await work.store.get<ExternalTool[]>(LISTINGS, key).catch(ifDamaged);
    const upshot = earlier ? 'keeps the tools that it last got from' : 'goes on without';
    warn(work, `The session ${upshot} ${nameOf(origin)}. ${messageOf(error)}`);
    return earlier ?? [];
  }
  const { tools, warnings } = offerTools(origin, listed);
  for (const warning of warnings) warn(work, warning);
  // A server may list in any order, and the prompt cache needs one.
  tools.sort((a, b) => (a.fullName < b.fullName ? -1 : 1));
  await work.store.put(LISTINGS, key, tools);
  return tools;
}

function isInRole({ role }: Spec, { origin, fullName }: ExternalTool): boolean {
  const server = origin.kind === 'mcp' ? [serverPrefix(origin.name), `${serverPrefix(origin.name)}__*`] : [];
  const names = [fullName, fullName.toLowerCase(), ...server];
  return names.some((name) => roleHasTool(role, { name }));
}

/** A session, its children and its forks have one environment, and so share these records. */
function keyOf({ environment }: Spec, subject: unknown): string {
  return sha256(JSON.stringify([environment, subject]));
}

function nameOf({ kind, name }: Origin): string {
  return kind === 'mcp' ? `the MCP server ${name}` : `the module ${name}`;
}

function warn({ log, secrets }: Work, text: string): void {
  log.note(clip(maskSecrets(text, secrets()), MAX_WARNING), 'warning');
}
