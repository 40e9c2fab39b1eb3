import { keyringOf } from '../../activities/model/credentials.ts';
import { isObject } from '../../activities/model/json.ts';
import { isReasoning } from '../../activities/model/reply.ts';
import { sendRequest } from '../../activities/model/send.ts';
import type {
  Block,
  Message,
  Model,
  ModelOutcome,
  ToolSchema,
  ToolUseBlock,
  Usage,
} from '../../activities/model/types.ts';
import { costOf, totalTokens } from '../../activities/model/usage.ts';
import { expandHeaders } from '../../activities/session/model-headers.ts';
import { textBlock } from '../../activities/store/transcript/blocks.ts';
import { callsIn, textIn } from '../../activities/store/transcript/chain.ts';
import { locateRepo } from '../../activities/workspace/repo.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { loadSettings } from '../config/load.ts';
import { chooseModels } from '../launch/models.ts';
import type { Context } from './context.ts';
import { failed, ok, warning, type Finding, type Verdict } from './findings.ts';
// `belay doctor --model`: one small exchange with the real endpoint, sent as a session would send it.

const TOOL: ToolSchema = {
  name: 'lookup',
  description: 'Gives the number that is stored under a name.',
  input_schema: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
};
const SYSTEM = 'You are checking that tools work. Use the tool, then answer with the number alone.';
const QUESTION = 'Call lookup with the name "rope", and tell me the number.';
const NUMBER = '4721';
/** Someone is waiting at a terminal. */
const STALL_MS = 90_000;

type Reply = Extract<ModelOutcome, { kind: 'reply' }>;

/** Checks the model `name`, or else the configured one. `folder` is where a session would start. */
export async function checkModel({ env, home }: Context, folder: string, name?: string): Promise<Finding[]> {
  const repoRoot = (await locateRepo(folder).catch(() => undefined))?.root;
  const loaded = await loadSettings({ home, repoRoot, options: name ? { model: name } : {}, env });
  const { settings } = loaded;
  const { models, notes } = await chooseModels(
    { ...settings, planModel: undefined, fallbackModel: undefined, escalate: undefined },
    env,
  );
  const model = models.main;
  const access = {
    credential: keyringOf(env).for(model),
    headers: expandHeaders(settings.models[model.name], env).headers,
  };
  const spent: Usage[] = [];
  async function ask(messages: Message[]): Promise<Reply | Verdict> {
    const request = {
      model,
      effort: settings.effort,
      system: SYSTEM,
      tools: [TOOL],
      messages,
      stallMs: STALL_MS,
    };
    const watcher = { signal: new AbortController().signal, onUsage() {}, onDelta() {} };
    const outcome = await sendRequest({ ...request, session: 'doctor', purpose: 'step' }, access, watcher);
    spent.push(outcome.usage);
    if (outcome.kind !== 'reply')
      return failed(outcome.kind === 'fault' ? outcome.fault.message : 'Interrupted.');
    return outcome.stopReason === 'refusal'
      ? failed(`The model refused. ${outcome.refusal ?? ''}`.trim())
      : outcome;
  }

  const allNotes = [...loaded.notes, ...notes];
  return [
    {
      stage: 'model',
      ...(allNotes.length > 0 ? warning(describe(model), allNotes.join(' ')) : ok(describe(model))),
    },
    ...(await exchange(ask)),
    { stage: 'cost', ...ok(describeCost(model, spent)) },
  ];
}

async function exchange(ask: (messages: Message[]) => Promise<Reply | Verdict>): Promise<Finding[]> {
  const question: Message = { role: 'user', content: [textBlock(QUESTION)] };
  const first = await ask([question]);
  if ('result' in first) return [{ stage: 'reply', ...first }];
  const findings: Finding[] = [{ stage: 'reply', ...ok('the endpoint took the request, and answered') }];

  const calls = callsIn(first.content);
  const called = judgeCall(first, calls[0]);
  findings.push({ stage: 'tool call', ...called });
  if (called.result === 'failed') return findings;

  const results = calls.map(({ id }): Block => ({
    type: 'tool_result',
    tool_use_id: id,
    content: [textBlock(NUMBER)],
  }));
  const second = await ask([
    question,
    { role: 'assistant', content: first.content },
    { role: 'user', content: results },
  ]);
  return [
    ...findings,
    { stage: 'second step', ...('result' in second ? second : judgeAnswer(first, second)) },
  ];
}

function judgeCall({ content, stopReason }: Reply, call: ToolUseBlock | undefined): Verdict {
  if (stopReason === 'max_tokens')
    return failed(
      'The reply hit the output limit.',
      'Raise "maxOutput" in the model\'s entry under "models".',
    );
  if (!call) {
    return failed(
      `The model called no tool. It said: "${oneLine(textIn(content), 200)}"`,
      'Choose a model that is trained for tools, and have its server parse them: --jinja for llama.cpp, --enable-auto-tool-choice for vLLM.',
    );
  }
  const made = oneLine(`${call.name} ${JSON.stringify(call.input)}`, 200);
  const fits = call.name === TOOL.name && isObject(call.input) && 'name' in call.input;
  return fits
    ? ok(made)
    : warning(`The call does not fit the tool: ${made}`, 'A larger model may do better.');
}

function judgeAnswer(first: Reply, { content }: Reply): Verdict {
  const taken = `the endpoint took back the call${first.content.some(isReasoning) ? ', its reasoning' : ''} and its result`;
  return textIn(content).includes(NUMBER)
    ? ok(`${taken}, and the model used it`)
    : warning(`${taken}, but the model did not use it`, 'A larger model may do better.');
}

function describe({ name, provider, baseUrl, window, maxOutput, thinking }: Model): string {
  const limits = `window ${window.toLocaleString('en')}, output ${maxOutput.toLocaleString('en')}`;
  return `${name} at ${baseUrl} (${provider})\n${limits}, thinking ${thinking}`;
}

function describeCost(model: Model, spent: Usage[]): string {
  const tokens = spent.reduce((sum, usage) => sum + totalTokens(usage), 0);
  const usd = spent.reduce((sum, usage) => sum + (costOf(model, usage) ?? 0), 0);
  return `${tokens.toLocaleString('en')} tokens, ${model.prices ? `$${usd.toFixed(4)}` : 'at an unknown price'}`;
}
