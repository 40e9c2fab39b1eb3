import * as z from 'zod';
import { waitForJob } from '../../jobs/background.ts';
import { runnerOf } from '../../jobs/runner.ts';
import { millisecondsFor } from '../synonyms.ts';
import { ToolError } from '../tool.ts';
import { bashTool, describeCommand, LONGEST_WAIT_S } from './bash.ts';
import { sessionTool } from './context.ts';

const DEFAULT_WAIT_S = 3 * 3600;

export const jobTool = sessionTool({
  name: 'job',
  description:
    'Wait for a background job to end (up to timeout_s, 3 hours by default), read its output so far, or kill it. Waiting is free, so wait rather than poll. Never wait for a server.',
  input: z.strictObject({
    id: z.string().regex(/^job-\w+$/, 'is not a job id'),
    action: z.enum(['wait', 'output', 'kill']),
    timeout_s: z.number().positive().max(LONGEST_WAIT_S).optional(),
    from: z.int().nonnegative().optional().describe('Skips output that you have seen'),
  }),
  synonyms: {
    ...{ job_id: 'id', task_id: 'id', bash_id: 'id', shell_id: 'id' },
    timeout: millisecondsFor('timeout_s'),
    block: z.boolean().transform((waits) => ({ action: waits ? 'wait' : 'output' })),
  },
  category: 'execute',
  comesWith: bashTool.name,
  // The job may have changed files meanwhile, which the step's checkpoint should hold.
  readOnly: false,
  summary: ({ id, action }) => `job: ${action} ${id}`,
  access: () => [],
  waits: () => true,

  async run({ id, action, timeout_s = DEFAULT_WAIT_S, from }, context) {
    const { work, signal } = context;
    const runner = runnerOf(work.home, work.spec.workspace);
    if (action === 'kill') await runner.kill(id);
    const state =
      action === 'wait'
        ? await waitForJob(work, id, { waitMs: timeout_s * 1000, from, signal })
        : await runner.watch(id, { from });
    if (!state) throw new ToolError(`There is no ${id}. Use the id that bash gave when it started the job.`);

    const result = await describeCommand(state, context);
    const next =
      state.status === 'running' ? `\n[For what follows this output, pass from=${state.next}.]` : '';
    return { ...result, text: result.text + next, isError: result.isError && action !== 'kill' };
  },
});
