import { say, startScriptedModel } from '../../src/testing/index.ts';
import { FINDINGS_NOTE } from '../../workflows/protocol/proof.ts';
import { NO_MACHINE_IDENTITY, providerEnvironment } from './providers.ts';

export const API_KEY = 'scripted-key-0123456789';

const DEFAULTS = {
  compaction: () => say('A summary of the work.'),
  judge: () => say('PASS'),
  audit: () => say('PASS'),
  memory: () => say('NONE'),
};

/** The scripted model, with a script for each session. `startBelay` describes the options. */
export async function startModel({
  byTurn = false,
  anyKey = false,
  window = undefined,
  keepBodies = true,
  provider = 'anthropic',
}) {
  const scripts = new Map();

  /**
   * Scripts a session and its children, or with '*' any other. `steps`, and each of `purposes`, is a function of
   * the request, or a list of replies and such functions. Each session goes through a list once, an entry a request.
   */
  function script(id, steps, purposes = {}) {
    scripts.set(id, { ...DEFAULTS, ...purposes, step: steps, positions: new Map() });
  }

  function entryFor({ purpose, turns, lastUserText, ...request }) {
    const session = request.session.replace(/\.auditor-\d+$/, '');
    const own = scripts.get(session) ?? scripts.get(session.split('.')[0]) ?? scripts.get('*');
    if (!own) throw new Error(`${session} has no script. Give it one with \`belay.script\`.`);
    const kind = purpose === 'plan' ? 'step' : purpose;
    if (typeof own[kind] === 'function') return own[kind];
    if (byTurn && kind === 'step') return own.step[turns] ?? say('Done.');
    const position = own.positions.get(session + kind) ?? 0;
    own.positions.set(session + kind, position + 1);
    const entry = own[kind][position] ?? (lastUserText.includes(FINDINGS_NOTE) && own[kind].at(-1));
    if (!entry) throw new Error(`${session} asked for more than its ${position} scripted ${kind} replies`);
    return entry;
  }

  function respond(request) {
    const entry = entryFor(request);
    return typeof entry === 'function' ? entry(request) : entry;
  }

  const model = await startScriptedModel({
    apiKey: anyKey ? undefined : API_KEY,
    window,
    keepBodies,
    script: respond,
    purposes: { compaction: respond, judge: respond, audit: respond, memory: respond },
  });
  const env = {
    ...NO_MACHINE_IDENTITY,
    ...(await providerEnvironment('anthropic', model.url, API_KEY)),
    ...(await providerEnvironment('openai', model.url, API_KEY)),
    ...(await providerEnvironment(provider, model.url, API_KEY)),
  };
  return { model, script, env };
}

/** The default models keep their names, limits and prices, so that a test reads the same on every provider. */
export function onProvider(provider, config) {
  if (provider === 'anthropic') return config;
  const names = [
    'claude-opus-5-6',
    'claude-sonnet-5-6',
    'claude-haiku-5-5',
    ...Object.keys(config.models ?? {}),
  ];
  const models = names.map((name) => [name, { provider, ...config.models?.[name] }]);
  return { ...config, models: Object.fromEntries(models) };
}
