import * as z from 'zod';
import type { Role } from '../../session/roles.ts';
import { saveSpec, type Spec } from '../../session/spec.ts';
import { wordsIn } from '../../store/transcript/chain.ts';
import { IGNORED, ignoredIf } from '../synonyms.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

/** A session's subagents may have subagents, but those may not. */
const MAX_DEPTH = 2;

/** Other agents' names for the built-in roles. */
const ROLE_SYNONYMS = new Map([
  ['explore', 'explorer'],
  ['general', 'coder'],
  ['general-purpose', 'coder'],
]);

export const delegateTool = sessionTool({
  name: 'delegate',
  description:
    'Give a task to a subagent, which works in this workspace with a fresh context and returns only its report. It knows nothing of this conversation, so say all that it needs. Read-only subagents called in one reply work side by side.',
  input: z.strictObject({ agent: z.string(), task: z.string().regex(/\S/, 'is blank') }),
  synonyms: {
    ...{ subagent_type: 'agent', agent_type: 'agent', prompt: 'task', message: 'task' },
    description: IGNORED,
    run_in_background: ignoredIf(false, 'A subagent cannot run in the background'),
  },
  offered: (spec) => spec.depth < MAX_DEPTH,
  claudeName: 'Agent',
  aliases: ['Task'],
  changesFiles: true,
  readOnly: false,
  readOnlyFor: ({ agent }, spec) => findRole(spec, agent)?.readOnly === true,
  summary: ({ agent, task }) => `delegate to ${agent}: ${task}`,
  access: () => [],

  async run({ agent, task }, { work, policy, files, head }) {
    const { spec, store } = work;
    const role = findRole(spec, agent);
    if (!role)
      throw new ToolError(
        `There is no agent ${agent}. Choose from: ${spec.roles.map(({ name }) => name).join(', ')}.`,
      );
    // Plan mode is what keeps a session from writing, so a child never has more than its parent.
    const mode = role.readOnly ? 'plan' : policy.mode;
    const words = role.seesTask ? wordsIn(await work.transcripts.read(head)) : [];
    const child: Spec = {
      ...spec,
      kind: 'subagent',
      task:
        words.length > 0 ? [task, "The work is for this task of the user's:", ...words].join('\n\n') : task,
      role,
      landing: undefined,
      depth: spec.depth + 1,
      from: files,
      notes: [],
      models: { ...spec.models, main: role.model ?? spec.models.main, plan: undefined },
      settings: { ...spec.settings, mode, verify: undefined, judge: undefined, review: false },
    };
    return {
      text: '',
      effect: { kind: 'delegate', agent: role.name, profile: await saveSpec(store, child) },
    };
  },
});

/** An agent of the user's own comes before a synonym. */
function findRole({ roles }: Spec, agent: string): Role | undefined {
  const named = (wanted?: string): Role | undefined => roles.find(({ name }) => name === wanted);
  return named(agent) ?? named(ROLE_SYNONYMS.get(agent.toLowerCase()));
}
