import { clip, oneLine } from '../../../workflows/protocol/text.ts';
import { messageOf } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import { adaptSchema } from './schema.ts';
import type { ExternalTool, ListedTool, Origin } from './types.ts';

/** OpenAI's limit, and the lower of the two providers'. */
const MAX_NAME = 64;
const HASH_LENGTH = 8;
const MAX_DESCRIPTION = 8000;

/**
 * Converts an origin's tools to the form that model APIs accept. One that cannot be converted is left out, with a
 * warning.
 */
export function offerTools(
  origin: Origin,
  listed: ListedTool[],
): { tools: ExternalTool[]; warnings: string[] } {
  const tools: ExternalTool[] = [];
  const warnings: string[] = [];
  const ownNames = new Set(listed.map(({ name }) => name));
  for (const { name: ownName, description, schema, repeatable } of listed) {
    // `a.b` must not take the name of a real `a_b`.
    const clashes = plain(ownName) !== ownName && ownNames.has(plain(ownName));
    const own = clashes ? `${plain(ownName)}_${hashOf(ownName)}` : plain(ownName);
    const fullName = origin.kind === 'mcp' ? `${serverPrefix(origin.name)}__${own}` : own;
    try {
      const offer = {
        name: shorten(fullName),
        description: clip(description.toWellFormed(), MAX_DESCRIPTION),
        input_schema: adaptSchema(schema),
      };
      tools.push({ origin, ownName, fullName, repeatable, offer });
    } catch (error) {
      warnings.push(oneLine(`The tool ${fullName} is left out: ${messageOf(error)}.`, 500));
    }
  }
  return { tools, warnings };
}

/** The prefix of a server's tool names. Used as a permission rule, it covers all of them. */
export function serverPrefix(server: string): string {
  return `mcp__${plain(server)}`;
}

function plain(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}

/** The hash depends on the name alone, so the tool is called the same in every session. */
function shorten(name: string): string {
  return name.length <= MAX_NAME ? name : `${name.slice(0, MAX_NAME - HASH_LENGTH - 1)}_${hashOf(name)}`;
}

function hashOf(name: string): string {
  return sha256(name).slice(0, HASH_LENGTH);
}
