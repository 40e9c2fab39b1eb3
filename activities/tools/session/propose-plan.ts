import * as z from 'zod';
import { storeDetail } from '../../store/transcript/results.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

export const proposePlanTool = sessionTool({
  name: 'propose_plan',
  description:
    'Put your plan to the user, in Markdown: what you will change, in what order, and how you will check it. Their approval ends plan mode.',
  input: z.strictObject({ plan: z.string().min(1) }),
  // A subagent's approved plan would give it more than its parent has.
  offered: (spec) => spec.settings.mode === 'plan' && spec.kind !== 'subagent',
  claudeName: 'ExitPlanMode',
  readOnly: false,
  summary: () => 'propose the plan',
  access: () => [],
  waits: () => true,
  async run({ plan }, { work, policy }) {
    if (policy.mode !== 'plan')
      throw new ToolError('Your plan is approved already. Keep it up to date with todo.');
    const { detail, whole } = await storeDetail(work, plan);
    return { text: '', effect: { kind: 'proposal', plan: detail, whole } };
  },
});
