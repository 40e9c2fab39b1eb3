import type { Flaw, Reply, StepOutcome } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip, oneLine } from '../../workflows/protocol/text.ts';
import { isReasoning } from '../model/reply.ts';
import type { Block, Model, StopReason, ToolUseBlock } from '../model/types.ts';
import { costOf, totalTokens } from '../model/usage.ts';
import { PLANNER } from '../session/roles.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { saveReport } from '../store/sessions.ts';
import { callsIn, messagesOf, textIn, type Chain } from '../store/transcript/chain.ts';
import { EarlyCalls } from '../tools/early-calls.ts';
import { summarizeCall } from '../tools/index.ts';
import { readAnswer } from './answer.ts';
import { askModel, type ModelReply } from './ask-model.ts';
import { currentChain, modelFor } from './chains.ts';
import { contextLimit, contextTokens, isFull } from './context.ts';

/** The workflow holds each call until it has run. Any further ones are answered as not run. */
const MAX_CALLS = 200;

const FLAWS: Partial<Record<StopReason, Flaw>> = {
  max_tokens: 'cut-off',
  pause_turn: 'paused',
  refusal: 'refusal',
  model_context_window_exceeded: 'window',
  schema_enforcement_failed: 'malformed',
};

/** One model call of the loop. The additions reach the transcript whatever becomes of it. */
export async function callModel(work: Work, input: InputOf<'callModel'>): OutcomeOf<'callModel'> {
  // The report is written while the model answers. If that fails, the workflow sends it again.
  const { report, additions } = input;
  const snapshot = report.snapshot && { ...report.snapshot, additions };
  const reported = saveReport(work.store, { ...report, snapshot }).then(
    () => true,
    () => false,
  );
  return { ...(await step(work, input)), reported: await reported };
}

async function step(work: Work, input: InputOf<'callModel'>): Promise<StepOutcome> {
  const { spec, ledger, session } = work;
  let chain = await currentChain(work, input, input.restart);
  const model = modelFor(spec, input);
  const limit = contextLimit(spec, model, chain);
  const standing = async () => ({
    head: chain.head,
    spending: await ledger.spending(session),
    context: { tokens: contextTokens(chain), limit },
  });
  if (isFull(chain, limit)) return { kind: 'full', ...(await standing()) };

  const { system, tools } = chain.root;
  const isPlanning = model === spec.models.plan || spec.role?.name === PLANNER.name;
  const purpose = spec.role?.audits ?? (isPlanning ? 'plan' : 'step');
  const request = {
    model,
    effort: spec.settings.effort,
    system,
    tools,
    messages: messagesOf(chain),
    purpose,
  } as const;
  const { mode, base, checkpoint, report } = input;
  const early = new EarlyCalls(work, {
    head: chain.head,
    mode,
    base,
    checkpoint,
    grants: report.record.grants,
  });
  try {
    const reply = await askModel(work, request, input.allowance, (call) => early.offer(call));
    if (reply.kind !== 'reply') return { ...reply, ...(await standing()) };

    chain = await keep(work, chain, reply);
    logReply(work, input.step, model, reply);
    const meaning = await interpret(work, reply, input, (calls) => early.handOver(chain.head, calls));
    return { ...meaning, ...(await standing()) };
  } finally {
    early.drop();
  }
}

function logReply({ log }: Work, step: number, model: Model, { attempt, content, usage }: ModelReply): void {
  const shown = { text: textIn(content), thinking: thinkingIn(content), usd: costOf(model, usage) };
  log.add({ type: 'reply', step, attempt, ...shown, contextTokens: totalTokens(usage) }, attempt);
}

/** A blank reply cannot be sent back, and a refused one would only be refused again. */
function keep(
  { transcripts }: Work,
  chain: Chain,
  { content, stopReason, usage }: ModelReply,
): Promise<Chain> {
  if (isBlank(content) || stopReason === 'refusal') return Promise.resolve(chain);
  // The API refuses a turn that ends in thinking, as one that was cut off may.
  const whole = content.slice(0, content.findLastIndex((block) => !isReasoning(block)) + 1);
  return transcripts.append(chain, { kind: 'reply', content: whole, stopReason, tokens: totalTokens(usage) });
}

async function interpret(
  work: Work,
  { content, stopReason, refusal }: ModelReply,
  input: InputOf<'callModel'>,
  whichAreMade: (calls: ToolUseBlock[]) => Promise<boolean[]>,
): Promise<Reply> {
  const flaw = FLAWS[stopReason] ?? (isBlank(content) ? 'blank' : undefined);
  if (flaw) return { kind: 'flawed', flaw, reason: refusal && oneLine(refusal, TEXT_LIMITS.preview) };
  const text = textIn(content);
  const calls = callsIn(content).slice(0, MAX_CALLS);
  if (calls.length === 0) return readAnswer(work, text, input);
  const made = await whichAreMade(calls);
  return {
    kind: 'calls',
    text: clip(text, TEXT_LIMITS.preview),
    calls: calls.map((call, at) => ({
      ...summarizeCall(work.spec, call),
      isMade: (made[at] && !work.isMonitored) || undefined,
    })),
  };
}

function isBlank(content: Block[]): boolean {
  return callsIn(content).length === 0 && textIn(content).trim() === '';
}

function thinkingIn(content: Block[]): string {
  return content
    .flatMap((block) => (block.type === 'thinking' && block.thinking ? [block.thinking] : []))
    .join('\n\n');
}
