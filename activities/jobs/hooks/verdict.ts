import * as z from 'zod';
import type { CommandResult } from '../../runner/jobs.ts';

const BLOCKING_STATUS = 2;

export interface Verdict {
  /** `failed`: it exited with a status that means nothing. `unfinished`: it never exited. */
  kind: 'passed' | 'asks' | 'blocks' | 'failed' | 'unfinished';
  /** What it has to say to the model or, when it asks, to a person. */
  text: string;
}

const replySchema = z.object({
  decision: z.string().optional(),
  reason: z.string().optional(),
  hookSpecificOutput: z
    .object({
      permissionDecision: z.string(),
      permissionDecisionReason: z.string(),
      additionalContext: z.string(),
    })
    .partial()
    .optional(),
});

/** Reads a hook's exit status and output by Claude Code's conventions. */
export function verdictOf(result: CommandResult): Verdict {
  const text = result.output.trim();
  if (result.status !== 'exited') return { kind: 'unfinished', text };
  if (result.code !== 0) return { kind: result.code === BLOCKING_STATUS ? 'blocks' : 'failed', text };

  const { decision, reason, hookSpecificOutput: specific = {} } = replyIn(text);
  const why = specific.permissionDecisionReason ?? reason ?? '';
  if (decision === 'block' || specific.permissionDecision === 'deny') return { kind: 'blocks', text: why };
  if (specific.permissionDecision === 'ask') return { kind: 'asks', text: why };
  return { kind: 'passed', text: specific.additionalContext ?? '' };
}

/** A job's output holds stderr too, so the JSON is taken to be the lines from the first `{` to the last `}`. */
function replyIn(output: string): z.output<typeof replySchema> {
  const lines = output.split('\n');
  const first = lines.findIndex((line) => line.startsWith('{'));
  const last = lines.findLastIndex((line) => line.trimEnd().endsWith('}'));
  try {
    return replySchema.parse(
      JSON.parse(lines.slice(first, last + 1).join('\n'), (_, value: unknown) => value ?? undefined),
    );
  } catch {
    return {}; // Plain output says nothing.
  }
}
