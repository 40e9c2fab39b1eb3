import type { ToolOutcome } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import { policyOf } from '../jobs/policy.ts';
import type { ToolUseBlock } from '../model/types.ts';
import { markAndWarn } from '../session/outside.ts';
import { hasHooks } from '../session/settings/hooks.ts';
import type { InputOf, Work } from '../session/work.ts';
import { fingerprint, storeResult } from '../store/transcript/results.ts';
import { sha256 } from '../system/hash.ts';
import { resolveCall } from './index.ts';
import { runPipeline, type CallResult, type NeedsApproval, type ToolCall } from './pipeline.ts';
import { fileContext, type SessionContext } from './session/context.ts';

/** Where the session stands when a call is made. */
export type Standing = Pick<
  InputOf<'runTool'>,
  'head' | 'mode' | 'grants' | 'base' | 'checkpoint' | 'approved' | 'unsavedSteps'
>;

type Stored = Extract<ToolOutcome, { kind: 'result' }>;

export interface MadeCall {
  outcome: Stored;
  /** What the log shows of it. */
  ending: Pick<CallResult, 'text' | 'reason' | 'diff'>;
}

/** Puts a call through the pipeline, and stores its result with `preface` before it. */
export async function makeCall(
  work: Work,
  call: ToolUseBlock,
  { head, mode, grants, base, checkpoint, approved, unsavedSteps = [] }: Standing,
  onStart: () => void,
  preface?: string,
): Promise<NeedsApproval | MadeCall> {
  const parsed = await resolveCall(work, head, call);
  const policy = await policyOf(work, mode, grants);
  const files = { base, checkpoint };
  const context = { ...fileContext(work, policy), work, policy, files, unsavedSteps, head, grants };
  const result: NeedsApproval | CallResult =
    'problem' in parsed
      ? { text: parsed.problem, isError: true }
      : await runCall({ ...parsed, approved, onStart }, context);
  if ('held' in result) return result;

  const { reason, diff, outside, remarks = [] } = result;
  const withRemarks = (text: string): string => [text, ...remarks].join('\n\n');
  const text = withRemarks(result.text);
  const forModel = outside ? withRemarks(markAndWarn(work, outside, result.text)) : text;
  const outcome = await saveResult(work, {
    ...result,
    text: preface ? `[${preface}]\n${forModel}` : forModel,
  });
  const waits = 'tool' in parsed && parsed.tool.waits?.(parsed.input);
  const print = fingerprint(`${call.name} ${sha256(JSON.stringify(call.input))} ${text}`);
  return { outcome: { ...outcome, fingerprint: waits ? undefined : print }, ending: { text, reason, diff } };
}

async function runCall(attempt: ToolCall, context: SessionContext): Promise<NeedsApproval | CallResult> {
  if (!hasHooks(context.work.spec.settings.hooks, attempt.tool)) return runPipeline(attempt, context);
  return (await import('./hooks.ts')).runWithHooks(attempt, context);
}

export async function saveResult(work: Work, ran: CallResult): Promise<Stored> {
  const { isError = false, images, paths, effect } = ran;
  const { stored, text } = await storeResult(work, { text: ran.text, isError, images, paths });
  return { kind: 'result', preview: clip(text, TEXT_LIMITS.preview), isError, effect, stored };
}
