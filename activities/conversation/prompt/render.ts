import { listSkills } from '../../knowledge/skills/catalog.ts';
import { isInside } from '../../permissions/paths.ts';
import type { Spec } from '../../session/spec.ts';
import { toolSchemas } from '../../tools/index.ts';
import { describeMode, describeSession } from './changes.ts';
import { describeInstructions, findInstructions } from './instructions.ts';
import { skillsSection } from './skills.ts';
import { fixedPrompt } from './system.ts';

/** What a session with this spec would tell the model before its task, for people to read. */
export async function renderPrompt(spec: Spec): Promise<string> {
  const { root } = spec.workspace.repo;
  const instructions = await findInstructions(root, '', (path) => isInside(root, path));
  const { skills } = await listSkills(root, spec.userHome);
  const tools = toolSchemas(spec).map(
    ({ name, description, input_schema }) => `${name}: ${description}\n${JSON.stringify(input_schema)}`,
  );
  return [
    '=== System prompt ===',
    fixedPrompt(spec),
    skillsSection(skills),
    instructions && describeInstructions(instructions),
    '=== Tools ===',
    ...tools,
    '=== First note ===',
    [...describeSession(spec), describeMode(spec, spec.settings.mode)].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
