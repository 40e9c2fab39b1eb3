import * as z from 'zod';
import type { ToolUseBlock } from '../../model/types.ts';
import { sessionTool } from '../../tools/session/context.ts';
import { ToolError } from '../../tools/tool.ts';
import { skillsOf } from './session.ts';
import { describeSkill } from './skill.ts';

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
  return calls.flatMap(
    (call) => (call.name === skillTool.name && input.safeParse(call.input).data?.name) || [],
  );
}
