import type { CompactionOutcome } from '../../workflows/protocol/activities.ts';
import { estimateRequest, estimateTokens } from '../model/usage.ts';
import type { InputOf, Work } from '../session/work.ts';
import { briefedIn, messagesOf, userInputIn, type Chain } from '../store/transcript/chain.ts';
import { renderTail } from '../store/transcript/render.ts';
import { currentChain, modelFor, recapRoot } from './chains.ts';
import { contextLimit, contextTokens, hardLimit } from './context.ts';
import { summarize } from './summarize.ts';

/** The recent tail gets this many characters for each token of the conversation: about a tenth of it. */
const TAIL_SHARE = 0.3;
const LONGEST_TAIL = 40_000;

/** Starts a new chain from a summary of the current one. Keeps the current one if the summary would save no room. */
export async function compact(work: Work, input: InputOf<'compact'>): Promise<CompactionOutcome> {
  const { spec, ledger, session, transcripts } = work;
  const chain = await currentChain(work, input);
  const headAndSpending = async ({ head }: Chain) => ({ head, spending: await ledger.spending(session) });
  const noGain = async (reason: string): Promise<CompactionOutcome> => ({
    kind: 'no-gain',
    reason,
    ...(await headAndSpending(chain)),
  });

  const model = modelFor(spec, input);
  const messages = messagesOf(chain);
  const before = contextTokens(chain);
  if (messages.length === 1) {
    if (!input.needed) return { kind: 'compacted', ...(await headAndSpending(chain)) };
    return noGain(
      `The task, the instructions and the prompt alone take about ${before} tokens, too many for ${model.name}.`,
    );
  }

  const summary = await summarize(work, chain, model, input.allowance);
  if (summary.kind !== 'summary') return { ...summary, ...(await headAndSpending(chain)) };
  if (!summary.text) return noGain('The model gave an empty summary.');

  const tailLength = Math.min(before, contextLimit(spec, model, chain)) * TAIL_SHARE;
  const root = await recapRoot(work, input, {
    said: userInputIn(chain),
    told: briefedIn(chain),
    summary: summary.text,
    tail: renderTail(messages.slice(1), Math.min(tailLength, LONGEST_TAIL)),
    earlier: chain.head,
  });
  const after = estimateRequest(root);
  const summarised = messages.reduce((sum, { content }) => sum + estimateTokens(content), 0);
  if (input.needed && estimateTokens(summary.text) >= Math.min(summarised, hardLimit(model))) {
    return noGain(`The summary would take about ${after} tokens, where the conversation takes ${before}.`);
  }
  work.log.add({ type: 'compacted', before, after });
  return { kind: 'compacted', ...(await headAndSpending(await transcripts.begin(root))) };
}
