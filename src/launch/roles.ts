import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import type { Model } from '../../activities/model/types.ts';
import { BUILT_IN_ROLES, type Role } from '../../activities/session/roles.ts';
import { ifExists, messageOf } from '../../activities/system/errors.ts';
import { readFrontMatter } from '../../activities/system/front-matter.ts';
import { oneLine } from '../../workflows/protocol/text.ts';

const FOLDERS = ['.belay/agents', '.claude/agents'];
const DESCRIPTION_LENGTH = 1000;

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
  small: Model,
  model: (name: string) => Promise<Model>,
): Promise<{ roles: Role[]; notes: string[] }> {
  // Claude Code's files name a family of models. Haiku stands for the small model, the others for the session's.
  const modelOf = async (named?: string | null): Promise<Model | undefined> => {
    if (!named || /^(inherit|opus|sonnet)$/i.test(named)) return undefined;
    return /^haiku$/i.test(named) ? small : model(named);
  };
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
        roles.push({ ...(await toRole(parsed.data, body)), model: await modelOf(parsed.data.model) });
      } catch (error) {
        notes.push(`The agent in ${path} was not loaded: ${messageOf(error)}`);
      }
    }
  }
  const all = [...roles, ...BUILT_IN_ROLES];
  return { roles: all.filter((role) => all.find(({ name }) => name === role.name) === role), notes };
}

async function toRole({ name, description, tools }: z.infer<typeof header>, prompt: string): Promise<Role> {
  const limits = tools ? await resolveTools(tools) : { readOnly: false };
  return { name, description: oneLine(description, DESCRIPTION_LENGTH), prompt, ...limits };
}

/** Turns an agent file's `tools:` into Belay's names. A name that is not built in may be a custom tool's. */
async function resolveTools(listed: string[]): Promise<Pick<Role, 'tools' | 'readOnly'>> {
  // The tools are slow to load, and most sessions start without an agent file that lists any.
  const { TOOLS, findTool } = await import('../../activities/tools/index.ts');
  const isMcp = (name: string): boolean => name.startsWith('mcp__');
  const names = listed.map((name) => (isMcp(name) ? name : (findTool(name)?.name ?? name.toLowerCase())));
  const implied = TOOLS.filter(({ comesWith }) => comesWith && names.includes(comesWith));
  const tools = [...names, ...implied.map(({ name }) => name)];
  return { tools, readOnly: !tools.some((name) => isMcp(name) || findTool(name)?.changesFiles) };
}
