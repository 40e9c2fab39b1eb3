import * as z from 'zod';
import { operations } from '../../jobs/runner.ts';
import { decidingCommand } from '../../proof/base.ts';
import { unlessHalted } from '../../proof/runs.ts';
import { checkWork } from '../../proof/verify.ts';
import { somePaths } from '../../workspace/names.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

export const checkTool = sessionTool({
  name: 'check',
  description:
    'Run the verify command on your files as Belay will when you finish, and get only what is new since the base.',
  input: z.strictObject({}),
  offered: (spec) => decidingCommand(spec) !== undefined && spec.landing?.isQuick !== false,
  category: 'execute',
  guidelines: [
    'Prefer check to running the whole verify command with bash: its answer is short, and is what counts.',
  ],
  readOnly: false,
  summary: () => 'check',
  access: () => [],
  async run(_, { work, files: { base, checkpoint: last }, grants }) {
    const { workspace, settings } = work.spec;
    const operate = operations(work);
    const restored = await operate('restoreProtected', workspace, base, settings.protect);
    const { checkpoint, notes } = await operate('takeCheckpoint', workspace, last, 'Before a check');
    const outcome = await unlessHalted(() => checkWork(work, { base, checkpoint }, grants));
    if ('kind' in outcome) throw new ToolError('The user interrupted this call.');
    const undone =
      restored.length > 0 && `Belay has undone the changes to protected paths: ${somePaths(restored)}`;
    return { text: [undone, ...notes, outcome.text].filter(Boolean).join('\n'), isError: !outcome.passed };
  },
});
