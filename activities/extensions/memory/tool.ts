import * as z from 'zod';
import { messageOf } from '../../support/errors.ts';
import { sessionTool } from '../../tools/session/context.ts';
import { ToolError } from '../../tools/tool.ts';
import { learn } from './facts.ts';
import { openMemory } from './open.ts';

export const rememberTool = sessionTool({
  name: 'remember',
  description:
    "Keep one lasting fact for later sessions in this repository, such as a user's correction or a trap. Not progress, nor what the code says.",
  input: z.strictObject({
    fact: z.string(),
    replaces: z.string().optional().describe('Id of a fact that it contradicts'),
  }),
  offered: ({ settings, role }) => settings.memory && !role,
  readOnly: true,
  summary: ({ fact }) => `remember: ${fact}`,
  access: () => [],
  async run({ fact, replaces }, { work }) {
    const memory = openMemory(work, work.spec.workspace.repo);
    try {
      const lesson = {
        text: fact,
        source: `session ${work.session.id}`,
        replaces: replaces ? [replaces] : [],
      };
      const { id } = await learn(memory, lesson, work.secrets());
      return { text: `Remembered as ${id}.` };
    } catch (error) {
      throw new ToolError(`Not remembered. ${messageOf(error)}`);
    }
  },
});
