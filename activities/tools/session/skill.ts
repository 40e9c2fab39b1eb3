import * as z from 'zod';
import { policyOf } from '../../jobs/policy.ts';
import { listSkills, type Problem } from '../../knowledge/skills/catalog.ts';
import { describeSkill, type Skill } from '../../knowledge/skills/skill.ts';
import type { ToolUseBlock } from '../../model/types.ts';
import { mayRead } from '../../permissions/decide.ts';
import { roleHasTool } from '../../session/roles.ts';
import type { Work } from '../../session/work.ts';
import { parseInput } from '../input.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

const input = z.strictObject({
  name: z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((name) => name.replace(/^\//, '')),
});

export const skillTool = sessionTool({
  name: 'skill',
  description: "Load a skill's instructions.",
  input,
  synonyms: { skill: 'name', command: 'name' },
  claudeName: 'Skill',
  toolsets: ['research'],
  readOnly: true,
  summary: ({ name }) => `skill ${name}`,
  access: () => [],
  async run({ name }, { work }) {
    const { skills } = await skillsOf(work);
    const skill = skills.find((one) => one.name === name);
    if (skill?.manual) throw new ToolError(`Only the user can load ${name}, by writing /${name}.`);
    if (skill) return { text: describeSkill(skill) };
    const names = skills.flatMap((one) => (one.manual ? [] : one.name));
    throw new ToolError(`There is no skill ${name}. You have: ${names.join(', ')}.`);
  },
});

/** The names of the skills that these calls asked for. */
export function skillsCalled(calls: ToolUseBlock[]): string[] {
  return calls
    .filter(({ name }) => name === skillTool.name)
    .map((call) => parseInput(skillTool, call.input))
    .flatMap((parsed) => ('input' in parsed ? parsed.input.name : []));
}

/** The skills that this session may use. They come from the user's checkout, so a new one serves at once. */
export async function skillsOf(work: Work): Promise<{ skills: Skill[]; problems: Problem[] }> {
  if (work.spec.role?.audits) return { skills: [], problems: [] };
  const { workspace, userHome, role } = work.spec;
  if (!roleHasTool(role, skillTool)) return { skills: [], problems: [] };
  const [catalog, policy] = await Promise.all([
    listSkills(workspace.repo.root, userHome),
    policyOf(work, 'auto'),
  ]);
  const closed = catalog.skills.filter(({ file }) => !mayRead(file, policy));
  return {
    // Manual skills are for people to invoke, and a subagent's task is written by a model.
    skills: catalog.skills.filter((skill) => !closed.includes(skill) && !(role && skill.manual)),
    problems: [
      ...catalog.problems,
      ...closed.map(({ file }) => ({ path: file, reason: 'the permission rules do not let it be read.' })),
    ],
  };
}
