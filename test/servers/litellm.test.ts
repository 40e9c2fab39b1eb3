// The gateway translates each API that Belay speaks into the Messages API, where the scripted model checks every
// signature, pairing and cache mark that has come through it.
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { API_KEY, useBelay } from '../support/belay.ts';
import { writeFiles } from '../support/repo.ts';
import { startLiteLlm } from './programs.ts';
import { APIS, tap } from './tap.ts';

const GATEWAY_KEY = 'sk-gateway-0123456789';
const nameFor = (provider) => `${provider}/claude-opus-5-5`;

const belay = useBelay({ provider: 'anthropic', env: { GATEWAY_KEY } });

let gateway;
beforeAll(async () => {
  const litellm_params = { model: 'anthropic/claude-opus-5-5', api_base: belay.model.url, api_key: API_KEY };
  const url = await startLiteLlm({
    model_list: Object.keys(APIS).map((provider) => ({ model_name: nameFor(provider), litellm_params })),
    general_settings: { master_key: GATEWAY_KEY, forward_client_headers_to_llm_api: true },
    router_settings: { num_retries: 0, disable_cooldowns: true },
  });
  gateway = await tap(url);
  const headers = { Authorization: 'Bearer ${GATEWAY_KEY}' };
  const models = Object.entries(APIS).map(([provider, path]) => [
    nameFor(provider),
    { provider, baseUrl: gateway.url + path, headers },
  ]);
  writeFiles(belay.home, {
    'config.json': JSON.stringify({ memory: false, models: Object.fromEntries(models) }),
  });
});

const read = call('read', { path: 'a.txt' });

describe.each(Object.keys(APIS))("LiteLLM's %s API", (provider) => {
  const model = nameFor(provider);

  test('carries a task to its end, with its thinking and its cost', async () => {
    const think = (...parts) => ({ ...reply(...parts), thinking: 'Let me think about this for a while.' });
    const write = call('write', { path: 'b.txt', content: 'twö\n' });
    const run = await belay.start([think(say('Reading.'), read, read), think(write), say('Done.')], {
      model,
      effort: 'high',
    });
    const { spent } = await run.reaches('done');

    expect([run.landed('b.txt'), gateway.refusals(run.id)]).toEqual([expect.stringContaining('twö'), []]);
    const blocks = run.requests()[2].messages.flatMap(({ content }) => content);
    expect(blocks.filter(({ type }) => type === 'thinking')).toHaveLength(2);
    const counted = run.requests().flatMap(({ usage }) => Object.values(usage));
    expect(spent.tokens).toBe(counted.reduce((sum, tokens) => sum + tokens));
    expect(spent.usd).toBeGreaterThan(0);
  });

  test('passes on faults so that each gets its remedy', async () => {
    const faults = [fault.status(529), fault.streamError(), fault.overflow()];
    const run = await belay.start([read, ...faults, fault.status(401)], { model });
    expect((await run.asks('fault')).summary).toContain('key');
    expect([(await run.events('retry')).length, (await run.events('compacted')).length]).toEqual([2, 1]);
  });
});

test('doctor --model works through it', async () => {
  belay.script('doctor', [call('lookup', { name: 'rope' }), ({ results }) => say(results[0].text)]);
  const { status, stdout } = await belay.cli(['doctor', '--model', nameFor('openai')]);
  expect([status, stdout]).toEqual([0, expect.stringContaining('the model used it')]);
});
