import type { ToolOutcome } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip, clipMiddle, oneLine } from '../../workflows/protocol/text.ts';
import { policyOf } from '../jobs/policy.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import { markAndWarn } from '../session/outside.ts';
import { hasHooks } from '../session/settings/hooks.ts';
import type { InputOf, Work } from '../session/work.ts';
import { ifDamaged } from '../store/store.ts';
import { callsIn } from '../store/transcript/chain.ts';
import { fingerprint, storeDetail, storeResult } from '../store/transcript/results.ts';
import { sha256 } from '../system/hash.ts';
import { maskSecrets } from '../system/secrets.ts';
import { describeCall, resolveCall } from './index.ts';
import { runPipeline, type CallResult, type NeedsApproval, type ToolCall } from './pipeline.ts';
import { fileContext, type SessionContext } from './session/context.ts';

/** How much of a result, and of a diff, the log shows. */
const LOGGED_CHARACTERS = 4000;
const LOGGED_DIFF_CHARACTERS = 20_000;
const RULES_REMEMBERED = 20;

/** One tool call. Its input comes from the transcript, so history holds none of it, whatever its size. */
export async function runTool(work: Work, input: InputOf<'runTool'>): Promise<ToolOutcome> {
  const { spec, key, log } = work;
  const { step, mode, grants, approved, base, checkpoint } = input;
  const [reply, rebuilt] = await Promise.all([
    work.transcripts.entry(input.head).catch(ifDamaged),
    rebuildIfMissing(work, input),
  ]);
  const call = reply?.kind === 'reply' ? callsIn(reply.content)[input.call] : undefined;
  // The next model call finds the damage too, and opens a request to recover from it.
  if (!call) return saveResult(work, { text: 'Not run: this call is damaged in the store.', isError: true });

  const logged = (text: string, limit: number): string =>
    clipMiddle(maskSecrets(text, work.secrets()), limit, () => '…');
  const whole = logged(describeCall(spec, call).summary, LOGGED_CHARACTERS);
  const summary = oneLine(whole, TEXT_LIMITS.summary);
  const shown = { call: key, step, tool: call.name, summary, whole: whole === summary ? undefined : whole };
  const onStart = (): void => log.add({ type: 'tool-started', ...shown });
  const parsed = await resolveCall(work, input.head, call);
  const policy = await policyOf(work, mode, grants);
  const context = {
    ...fileContext(work, policy),
    work,
    policy,
    files: { base, checkpoint },
    unsavedSteps: input.unsavedSteps ?? [],
    head: input.head,
    grants,
  };
  const result: NeedsApproval | CallResult =
    'problem' in parsed
      ? { text: parsed.problem, isError: true }
      : await runCall({ ...parsed, approved, onStart }, context);
  if ('held' in result) return requestApproval(work, summary, result);

  const { isError = false, reason, diff, outside, remarks = [] } = result;
  const withRemarks = (text: string): string => [text, ...remarks].join('\n\n');
  const plain = withRemarks(result.text);
  const forModel = outside ? withRemarks(markAndWarn(work, outside, result.text)) : plain;
  const outcome = await saveResult(work, {
    ...result,
    text: rebuilt ? `[${rebuilt}]\n${forModel}` : forModel,
  });
  const text = logged(plain, LOGGED_CHARACTERS);
  log.add({
    type: 'tool-ended',
    ...shown,
    text,
    isError,
    reason,
    diff: diff && logged(diff, LOGGED_DIFF_CHARACTERS),
  });

  const waits = 'tool' in parsed && parsed.tool.waits?.(parsed.input);
  const print = fingerprint(`${call.name} ${sha256(JSON.stringify(call.input))} ${plain}`);
  return { ...outcome, fingerprint: waits ? undefined : print };
}

async function runCall(attempt: ToolCall, context: SessionContext): Promise<NeedsApproval | CallResult> {
  if (!hasHooks(context.work.spec.settings.hooks, attempt.tool)) return runPipeline(attempt, context);
  return (await import('./hooks.ts')).runWithHooks(attempt, context);
}

async function saveResult(work: Work, ran: CallResult): Promise<ToolOutcome & { kind: 'result' }> {
  const { isError = false, images, paths, effect } = ran;
  const { stored, text } = await storeResult(work, { text: ran.text, isError, images, paths });
  return { kind: 'result', preview: clip(text, TEXT_LIMITS.preview), isError, effect, stored };
}

async function requestApproval(
  work: Work,
  summary: string,
  { held, detail, shown }: NeedsApproval,
): Promise<ToolOutcome> {
  const reason = clip(held.reason, TEXT_LIMITS.preview);
  const offers = { remember: held.remember.slice(0, RULES_REMEMBERED), offersAllEdits: held.offersAllEdits };
  return {
    kind: 'ask',
    shown,
    request: { kind: 'tool', summary, reason, ...offers, ...(await storeDetail(work, detail)) },
  };
}
