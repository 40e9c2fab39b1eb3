import * as z from 'zod';
import type { Root } from '../../store/transcript/chain.ts';
import { storeDetail } from '../../store/transcript/results.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

export const proposePlanTool = sessionTool({
  name: 'propose_plan',
  description:
    'Put your plan to the user, in Markdown: what you will change, in what order, and how you will check it. Their approval ends plan mode.',
  input: z.strictObject({ plan: z.string().min(1) }),
  // A subagent's approved plan would give it more than its parent has.
  offered: ({ settings, chosenMode, kind }) =>
    (settings.mode === 'plan' || !!chosenMode) && kind !== 'subagent',
  claudeName: 'ExitPlanMode',
  readOnly: false,
  summary: () => 'propose the plan',
  access: () => [],
  waits: () => true,
  async run({ plan }, { work, policy }) {
    if (policy.mode !== 'plan')
      throw new ToolError('You are no longer in plan mode. Keep your plan up to date with todo.');
    const { detail, whole } = await storeDetail(work, plan);
    return { text: '', effect: { kind: 'proposal', plan: detail, whole } };
  },
});

export function canProposePlan({ tools }: Pick<Root, 'tools'>): boolean {
  return tools.some((tool) => tool.name === proposePlanTool.name);
}
