import * as z from 'zod';
import { saveSpec, type Spec } from '../../session/spec.ts';
import { wordsIn } from '../../store/transcript/chain.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

/** A session's subagents may have subagents, but those may not. */
const MAX_DEPTH = 2;

export const delegateTool = sessionTool({
  name: 'delegate',
  description:
    'Give a task to a subagent, which works in this workspace with a fresh context and returns only its report. It knows nothing of this conversation, so say all that it needs. Read-only subagents called in one reply work side by side.',
  input: z.strictObject({ agent: z.string(), task: z.string().regex(/\S/, 'is blank') }),
  offered: (spec) => spec.depth < MAX_DEPTH,
  claudeName: 'Agent',
  aliases: ['Task'],
  changesFiles: true,
  readOnly: false,
  readOnlyFor: ({ agent }, spec) => spec.roles.some((role) => role.name === agent && role.readOnly),
  summary: ({ agent, task }) => `delegate to ${agent}: ${task}`,
  access: () => [],

  async run({ agent, task }, { work, policy, files, head }) {
    const { spec, store } = work;
    const role = spec.roles.find(({ name }) => name === agent);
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
    return { text: '', effect: { kind: 'delegate', agent, profile: await saveSpec(store, child) } };
  },
});
