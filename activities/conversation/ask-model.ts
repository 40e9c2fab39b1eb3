import { LRUCache } from 'lru-cache';
import { randomUUID } from 'node:crypto';
import type { Allowance, NoAnswer } from '../../workflows/protocol/activities.ts';
import { reached } from '../../workflows/protocol/budget.ts';
import type { ModelFault } from '../../workflows/protocol/faults.ts';
import { keyAdvice } from '../model/credentials.ts';
import { sendRequest } from '../model/send.ts';
import type { ModelOutcome, ModelRequest, StreamWatcher, Usage } from '../model/types.ts';
import { costOf, totalTokens } from '../model/usage.ts';
import { loadHeaders } from '../session/model-headers.ts';
import type { Work } from '../session/work.ts';
import { rootOf } from '../store/ledger.ts';

/** How much of a stream's cost a crash can hide from the ledger. */
const LEDGER_EVERY_MS = 2000;
const SHARED_BACKOFF_MS = 2000;

export type ModelReply = Extract<ModelOutcome, { kind: 'reply' }> & { attempt: string };

/** The latest rate limit that each root session has met. Its children wait it out rather than each try their luck. */
const rateLimits = new LRUCache<string, ModelFault>({ max: 1000, ttl: SHARED_BACKOFF_MS });

/** The one way to call a model: within the budget, and with every attempt in the ledger. */
export async function askModel(
  work: Work,
  question: Omit<ModelRequest, 'session'>,
  allowance: Allowance,
  onCall?: StreamWatcher['onCall'],
): Promise<ModelReply | NoAnswer> {
  const { ledger, session, signal, keyring, log } = work;
  const { model, purpose } = question;
  const { own, shared } = await ledger.spending(session);
  if (reached(allowance.shared, shared).length + reached(allowance.own ?? {}, own).length > 0) {
    return { kind: 'over-budget' };
  }
  if (signal.aborted) return { kind: 'halted' };
  const credential = keyring.for(model);
  if (!credential && keyring.mayGrow && work.spec.keyedUrls.includes(model.baseUrl)) {
    const message = `${keyAdvice(model, undefined)} Any \`belay\` command then hands it to the engine.`;
    return { kind: 'fault', fault: { class: 'no-key', message } };
  }
  const headers = model.hasHeaders ? await loadHeaders(work.home, work.spec, model) : {};
  if (!headers) {
    const message = `The headers of ${model.name} are not on this host. Run \`belay send ${session.id} "Go on" --model ${model.name}\` where the variables that they name are set. On a cluster, give each worker those and the same entry under "models".`;
    return { kind: 'fault', fault: { class: 'credentials', message } };
  }
  const line = `${rootOf(session)} ${model.name}`;
  const limit = session.ancestors.length > 0 && rateLimits.get(line);
  if (limit)
    return { kind: 'fault', fault: { ...limit, retryAfterMs: Math.ceil(rateLimits.getRemainingTTL(line)) } };

  const attempt = randomUUID();
  const isStep = purpose === 'step' || purpose === 'plan' || purpose === work.spec.role?.audits;
  const record = (usage: Usage, final: boolean, step = false): Promise<void> => {
    const cost = { usage, tokens: totalTokens(usage), usd: costOf(model, usage) };
    return ledger.record(session, { attempt, model: model.name, purpose, ...cost, step, final });
  };
  let opened = Promise.resolve();
  let recordedAt = -Infinity;
  const result = await sendRequest(
    { ...question, session: session.id },
    { credential, headers },
    {
      signal,
      onCall,
      onDelta: (kind, text) => isStep && log.stream({ type: 'delta', attempt, kind, text }),
      onUsage(usage) {
        if (performance.now() - recordedAt < LEDGER_EVERY_MS) return;
        recordedAt = performance.now();
        // A row that cannot be written now is made up for by the final one, which does fail the call.
        opened = opened.then(() => record(usage, false)).catch(() => undefined);
      },
    },
  );
  await opened;
  if (result.kind === 'reply' || totalTokens(result.usage) > 0) {
    await record(result.usage, true, isStep && result.kind === 'reply');
  }

  if (result.kind === 'reply') return { ...result, attempt };
  if (result.kind === 'aborted') return { kind: 'halted' };
  const { fault } = result;
  if (fault.class === 'rate-limit')
    rateLimits.set(line, fault, { ttl: Math.ceil(fault.retryAfterMs || SHARED_BACKOFF_MS) });
  return { kind: 'fault', fault };
}

/** Asks the model that was chosen for a small job or, if the endpoint turns out not to serve it, the main one. */
export async function askSmallModel(
  work: Work,
  question: Omit<ModelRequest, 'session'>,
  allowance: Allowance,
): Promise<ModelReply | NoAnswer> {
  const { main } = work.spec.models;
  const reply = await askModel(work, question, allowance);
  const isUnserved = reply.kind === 'fault' && ['rejected', 'credentials'].includes(reply.fault.class);
  return isUnserved && question.model.name !== main.name
    ? askModel(work, { ...question, model: main }, allowance)
    : reply;
}
