import * as z from 'zod';
import { operations } from '../../jobs/runner.ts';
import { learn } from '../../knowledge/memory/facts.ts';
import { openMemory } from '../../knowledge/memory/open.ts';
import { messageOf } from '../../system/errors.ts';
import { readEdits } from '../../workspace/tree-files.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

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
  async run({ fact, replaces }, { work, files }) {
    const { workspace } = work.spec;
    const memory = openMemory(work, workspace.repo);
    const now = await operations(work)('currentTree', workspace, files.checkpoint);
    const edits = await readEdits(workspace.repo, files.base, now);
    try {
      const lesson = {
        text: fact,
        source: `session ${work.session.id}`,
        replaces: replaces ? [replaces] : [],
        edits,
      };
      const { id } = await learn(memory, lesson, work.secrets());
      return { text: `Remembered as ${id}.` };
    } catch (error) {
      throw new ToolError(`Not remembered. ${messageOf(error)}`);
    }
  },
});
