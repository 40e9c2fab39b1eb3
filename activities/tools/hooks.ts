import { resolve } from 'node:path';
import { type HookRun, runHook, warnOfFailure } from '../jobs/hooks/run.ts';
import { hooksFor } from '../session/settings/hooks.ts';
import { type ToolCall, type NeedsApproval, type CallResult, runPipeline } from './pipeline.ts';
import type { SessionContext } from './session/context.ts';

/** The pipeline, with the user's hooks before and after it. Nobody is asked about a call that a hook blocks. */
export async function runWithHooks(
  attempt: ToolCall,
  context: SessionContext,
): Promise<NeedsApproval | CallResult> {
  const { work, policy } = context;
  const { PreToolUse, PostToolUse } = work.spec.settings.hooks;
  const { tool } = attempt;
  const call = {
    tool_name: tool.claudeName ?? tool.name,
    tool_input: withFilePath(attempt.input, policy.root),
    tool_use_id: work.key,
  };
  const remarks: string[] = [];
  let objection: string | undefined;

  for (const [position, hook] of hooksFor(PreToolUse, tool).entries()) {
    const run = await runHook(work, hook, { event: 'PreToolUse', position, policy, payload: call });
    // With nobody watching, a guard that never answered cannot be taken to have agreed.
    if (run.kind === 'blocks' || run.kind === 'unfinished') {
      const reason = `${run.who} ${run.kind === 'blocks' ? 'blocked this call' : run.how}.`;
      return { text: `Not run. ${reason}\n${run.text}`.trim(), isError: true, reason };
    }
    if (run.kind === 'failed') warnOfFailure(work, run);
    else if (run.kind === 'asks') objection ??= `${run.who} asks first. ${run.text}`.trim();
    else remarks.push(...describeHookRun(run));
  }

  const result = await runPipeline({ ...attempt, objection }, context);
  if ('held' in result) return result;
  // A call with an effect, such as a question or a subagent, has yet to happen.
  const after = result.isError || result.effect ? [] : hooksFor(PostToolUse, tool);
  for (const [position, hook] of after.entries()) {
    const payload = { ...call, tool_response: { text: result.text } };
    remarks.push(
      ...describeHookRun(await runHook(work, hook, { event: 'PostToolUse', position, policy, payload })),
    );
  }
  return { ...result, text: [result.text, ...remarks].join('\n\n') };
}

function describeHookRun({ kind, who, how, text }: HookRun): string[] {
  if (kind === 'failed' || kind === 'unfinished') return [`[${who} ${how}.]\n${text}`.trim()];
  if (kind === 'blocks') return [`[${who} objects.]\n${text}`.trim()];
  return text ? [`[${who} adds:]\n${text}`] : [];
}

/** Hooks that were written for Claude Code look for an absolute `file_path`. */
function withFilePath(input: unknown, root: string): unknown {
  const { path } = input as { path?: unknown };
  return typeof path === 'string' ? { file_path: resolve(root, path), ...(input as object) } : input;
}
