import { join, resolve } from 'node:path';
import { type HookRun, rootFor, runHook, warnOfFailure } from '../jobs/hooks/run.ts';
import { spellAsOnDisk } from '../permissions/lookalikes.ts';
import { below, resolvePath } from '../permissions/paths.ts';
import type { Policy } from '../permissions/policy.ts';
import { type Hook, hooksFor } from '../session/settings/hooks.ts';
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
  const inputs = await Promise.all(splitByPath(attempt).map((one) => inputAsUsed(one, policy)));
  const describe = (input: unknown, hook: Hook) => ({
    tool_name: tool.claudeName ?? tool.name,
    tool_input: withFilePath(input, rootFor(work, hook, policy), policy),
    tool_use_id: work.key,
  });
  const runsOf = (hooks: Hook[]) =>
    inputs.flatMap((input) => hooks.map((hook) => ({ hook, call: describe(input, hook) })));
  const remarks: string[] = [];
  let objection: string | undefined;

  for (const [position, { hook, call }] of runsOf(hooksFor(PreToolUse, tool)).entries()) {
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
  for (const [position, { hook, call }] of runsOf(after).entries()) {
    const payload = { ...call, tool_response: { text: result.text } };
    remarks.push(
      ...describeHookRun(await runHook(work, hook, { event: 'PostToolUse', position, policy, payload })),
    );
  }
  return { ...result, remarks };
}

function describeHookRun({ kind, who, how, text }: HookRun): string[] {
  if (kind === 'failed' || kind === 'unfinished') return [`[${who} ${how}.]\n${text}`.trim()];
  if (kind === 'blocks') return [`[${who} objects.]\n${text}`.trim()];
  return text ? [`[${who} adds:]\n${text}`] : [];
}

/** A guard that expects one `path` would miss those in a list, so it is shown a call for each. */
function splitByPath(attempt: ToolCall): ToolCall[] {
  const input = attempt.input as { path?: unknown };
  if (attempt.tool.externalSchema || !Array.isArray(input.path)) return [attempt];
  return input.path.map((path: unknown) => ({ ...attempt, input: { ...input, path } }));
}

/** A guard must see the name that will be used. */
async function inputAsUsed({ tool, input }: ToolCall, policy: Policy): Promise<unknown> {
  const { path: given } = input as { path?: unknown };
  if (typeof given !== 'string') return input;
  const follow = (path: string) => resolvePath(policy.root, path, policy.userHome, policy.mountedAt);
  // The pipeline refuses a path that cannot be resolved. An external tool gets its path as it is.
  const path = tool.externalSchema ? given : await spellAsOnDisk(given, follow).catch(() => given);
  return { ...(input as object), path };
}

/** A hook written for Claude Code looks for an absolute `file_path`. One in the workspace is spelled from `seenRoot`. */
function withFilePath(input: unknown, seenRoot: string, { root, mountedAt = root }: Policy): unknown {
  const { path } = input as { path?: unknown };
  if (typeof path !== 'string') return input;
  const absolute = resolve(mountedAt, path);
  const inside = below(root, absolute) ?? below(mountedAt, absolute);
  return { file_path: inside === undefined ? absolute : join(seenRoot, inside), ...(input as object) };
}
