import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import type { Model } from '../../activities/model/types.ts';
import { BUILT_IN_ROLES, type Role } from '../../activities/session/roles.ts';
import type { Settings } from '../../activities/session/settings/index.ts';
import { ifExists, messageOf } from '../../activities/system/errors.ts';
import { readFrontMatter } from '../../activities/system/front-matter.ts';
import { oneLine } from '../../workflows/protocol/text.ts';

const FOLDERS = ['.belay/agents', '.claude/agents'];
const DESCRIPTION_LENGTH = 1000;
const WRITING_TOOLS = ['write', 'edit', 'ast_grep', 'bash', 'delegate'];

/** Claude Code's names for the tools that Belay has under another. */
const TOOL_ALIASES = new Map([
  ['multiedit', 'edit'],
  ['todowrite', 'todo'],
  ['task', 'delegate'],
  ['agent', 'delegate'],
  ['webfetch', 'fetch'],
  ['askuserquestion', 'ask'],
]);

const header = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/, 'may have only letters, digits, _ and -'),
  description: z.string().min(1),
  tools: z
    .union([z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean)), z.array(z.string())])
    .nullish(),
  model: z.string().nullish(),
});

/** The built-in roles, and those in Markdown files under `places`. The first of a name wins over the later ones. */
export async function loadRoles(
  places: string[],
  settings: Settings,
  model: (name: string) => Model,
): Promise<{ roles: Role[]; notes: string[] }> {
  const roles: Role[] = [];
  const notes: string[] = [];
  for (const folder of places.flatMap((place) => FOLDERS.map((name) => join(place, name)))) {
    const names = ((await ifExists(readdir(folder))) ?? []).filter((name) => /\.md$/i.test(name)).sort();
    for (const path of names.map((name) => join(folder, name))) {
      try {
        const { fields, body } = await readFrontMatter(path);
        const parsed = header.safeParse({ name: basename(path).slice(0, -3), ...fields });
        if (!parsed.success)
          throw new Error(
            parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; '),
          );
        const chosen = modelName(parsed.data.model, settings);
        roles.push({ ...toRole(parsed.data, body), model: chosen ? model(chosen) : undefined });
      } catch (error) {
        notes.push(`The agent in ${path} was not loaded: ${messageOf(error)}`);
      }
    }
  }
  const all = [...roles, ...BUILT_IN_ROLES];
  return { roles: all.filter((role) => all.find(({ name }) => name === role.name) === role), notes };
}

function toRole({ name, description, tools: named }: z.infer<typeof header>, prompt: string): Role {
  const tools = named?.map((tool) =>
    tool.startsWith('mcp__') ? tool : (TOOL_ALIASES.get(tool.toLowerCase()) ?? tool.toLowerCase()),
  );
  const readOnly =
    tools !== undefined && !tools.some((tool) => WRITING_TOOLS.includes(tool) || tool.startsWith('mcp__'));
  if (tools?.includes('bash')) tools.push('job');
  return { name, description: oneLine(description, DESCRIPTION_LENGTH), prompt, readOnly, tools };
}

/** Claude Code's files name a family of models. The small one has a setting; the others get the session's model. */
function modelName(named: string | null | undefined, settings: Settings): string | undefined {
  if (!named || /^(inherit|opus|sonnet)$/i.test(named)) return undefined;
  return /^haiku$/i.test(named) ? settings.smallModel : named;
}
