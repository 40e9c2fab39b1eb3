import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { trustRepo } from '../../src/config/trust.ts';
import { call, fault, say } from '../../src/testing/index.ts';
import { writeScript } from '../engine/fake-cli.ts';
import { API_KEY, eventually, useBelay } from '../support/belay.ts';
import { filesHolding, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';

const SECRETS = { workspace: 'wrkspc_0123456789', custom: 'custom-0123456789', own: 'own-0123456789' };
const PRICES = { input: 1, output: 5 };
const MODELS = {
  gated: {
    like: 'claude-opus-5-6',
    headers: { 'X-Token': 'Bearer ${GATE_TOKEN}', 'X-Team': 'written-in-the-file' },
  },
  'gemini-3-pro-preview': { provider: 'openai' },
  'gpt-6-sol': { provider: 'openai-responses' },
  narrow: { provider: 'openai', prices: PRICES, maxTools: 22 },
  azure: { provider: 'foundry', like: 'claude-opus-5-6' },
  free: { provider: 'openai' },
  late: { like: 'claude-opus-5-6', headers: { 'X-Token': '${LATE_TOKEN}' } },
};

const belay = useBelay({
  provider: 'anthropic',
  config: { models: MODELS, memory: true },
  env: {
    ANTHROPIC_WORKSPACE_ID: SECRETS.workspace,
    ANTHROPIC_CUSTOM_HEADERS: `X-Custom: ${SECRETS.custom}`,
    GATE_TOKEN: SECRETS.own,
  },
});

const read = call('read', { path: 'a.txt' });
const notes = async (run) => (await run.events('note')).map(({ text }) => text).join('\n');
const modelsOf = (run) => run.requests().map(({ model }) => model);

test('headers reach the URL that they came with, and neither the history, the store nor a log', async () => {
  const echo = ({ headers }) => fault.status(500, { message: JSON.stringify(headers) });
  const run = await belay.start([call('bash', { command: 'env' }), echo, say('Done.')], { model: 'gated' });
  await run.reaches('done');
  expect(run.requests()[0].headers).toMatchObject({
    'anthropic-workspace-id': SECRETS.workspace,
    'x-custom': SECRETS.custom,
    'x-token': `Bearer ${SECRETS.own}`,
    'x-team': 'written-in-the-file',
  });

  const other = await belay.start([say('Done.')], { model: 'free' });
  await other.reaches('done');
  expect(JSON.stringify(other.requests()[0].headers)).not.toMatch(/x-(custom|token|team)|workspace/);

  const history = await belay.temporal(
    'workflow',
    'show',
    '-w',
    run.id,
    '-o',
    'json',
    '--no-json-shorthand-payloads',
  );
  const payloads = [...history.stdout.matchAll(/"data":\s*"([^"]+)"/g)].map(([, data]) => atob(data));
  expect(payloads.join()).toContain('[secret]');
  expect(filesHolding(belay.home, SECRETS.own)).toContainEqual(expect.stringMatching(/^environments/));
  for (const secret of [...Object.values(SECRETS), 'written-in-the-file']) {
    expect(payloads.join()).not.toContain(secret);
    expect(
      filesHolding(belay.home, secret).filter((name) => !/^config\.json$|\.headers\.json$/.test(name)),
    ).toEqual([]);
  }
});

test('a header whose variable is not set stops the start', async () => {
  const { status, stderr } = await belay.cli(['run', 'Do it.', '--model', 'gated'], {
    cwd: makeRepo({ a: '' }),
    env: { GATE_TOKEN: undefined },
  });
  expect([status, stderr]).toEqual([
    2,
    expect.stringContaining('need the variable GATE_TOKEN, which is not set'),
  ]);
});

describe('another model takes over', () => {
  test('after a refusal, at once and for good, and the reason is shown', async () => {
    const run = await belay.start([read, fault.refusal('It looks like malware.'), read, say('Done.')], {
      fallbackModel: 'gemini-3-pro-preview',
    });
    expect(await run.reaches('done')).toMatchObject({ model: 'gemini-3-pro-preview' });
    expect(modelsOf(run)).toEqual([
      'claude-opus-5-6',
      'claude-opus-5-6',
      'gemini-3-pro-preview',
      'gemini-3-pro-preview',
    ]);
    expect(run.requests()[2].results[0].text).toContain('one');
    expect(await notes(run)).toContain(
      'refused to go on, so gemini-3-pro-preview takes over. It looks like malware.',
    );
  });

  test('and goes on doing so in its subagents, its memory and a later message', async () => {
    const delegate = call('delegate', { agent: 'explore', task: 'Look around.' });
    belay.script('refused.explore-1', [say('Nothing here.')]);
    const run = await belay.start([fault.refusal('No.'), read, delegate, say('Done.'), say('Again.')], {
      id: 'refused',
      fallbackModel: 'gpt-6-sol',
      purposes: { memory: () => say('[]') },
    });
    await run.reaches('done');
    await eventually(() => run.requests({ all: true }).some(({ purpose }) => purpose === 'memory'));
    await run.session.send('Once more.');
    await run.reaches('done');
    const all = run.requests({ all: true });
    expect(all.length).toBeGreaterThanOrEqual(7);
    expect(all.slice(1).filter(({ model }) => model !== 'gpt-6-sol')).toEqual([]);
  });

  test('with a header whose variable only the later shell has', async () => {
    const run = await belay.start(() => say('Done.'));
    await run.reaches('done');
    await belay.cli(['send', run.id, 'More.', '--model', 'late'], { env: { LATE_TOKEN: 'late-0123456789' } });
    await run.reaches('done');
    expect(run.requests()[1].headers['x-token']).toBe('late-0123456789');
  });

  test('but not at a URL that the session would not use', async () => {
    const run = await belay.start([say('Done.')]);
    await run.reaches('done');
    const env = { OPENAI_BASE_URL: `${belay.model.url}/elsewhere` };
    const { status, stderr } = await belay.cli(['send', run.id, 'More.', '--model', 'free'], { env });
    expect([status, stderr]).toEqual([2, expect.stringContaining(`belay fork ${run.id} --model free`)]);
  });

  test('when a wait would be long', async () => {
    const run = await belay.start([fault.status(429, { retryAfter: 3600 }), say('Done.')], {
      fallbackModel: 'gpt-6-sol',
    });
    await run.reaches('done');
    expect(await notes(run)).toContain('gpt-6-sol stands in');
  });

  test('when a person names one, as the request for a refusal advises', async () => {
    const refusal = fault.refusal('It looks like malware.');
    const run = await belay.start([read, refusal, refusal, read, say('Done.'), say('Again.')]);
    const { detail, tip } = await run.asks('fault');
    expect(detail + tip).toMatch(/It looks like malware.*belay send \S+ "Go on" --model NAME/s);

    expect(await belay.cli(['send', run.id, 'Go on', '--model', 'gpt-6-sol'])).toMatchObject({ status: 0 });
    expect(await run.reaches('done')).toMatchObject({ model: 'gpt-6-sol', requests: [] });
    await run.session.send('Once more.');
    await run.reaches('done');
    expect(modelsOf(run).slice(3)).toEqual(['gpt-6-sol', 'gpt-6-sol', 'gpt-6-sol']);
  });

  test('in an ended session, with its headers, and with a limit of steps if it has no price', async () => {
    const run = await belay.start(() => say('Done.'));
    await run.reaches('done');
    await run.session.send('More.', { model: 'gated' });
    await run.reaches('done');
    expect(run.requests()[1].headers['x-token']).toBe(`Bearer ${SECRETS.own}`);
    await run.session.send('More.', { model: 'free' });
    expect((await run.reaches('done')).budget).toEqual({ usd: 20, steps: 202 });
  });

  test('in a fork, and the source keeps its own', async () => {
    const run = await belay.start([read, say('Done.')], { model: 'gpt-6-sol' });
    await run.reaches('done');
    belay.script('forked', [say('Done too.')]);
    await belay.cli([
      'fork',
      run.id,
      '1',
      '--id',
      'forked',
      '--model',
      'claude-sonnet-4-5',
      '-m',
      'Try again.',
    ]);
    const forked = belay.follow('forked', run.repo);
    expect(await forked.reaches('done')).toMatchObject({ model: 'claude-sonnet-4-5' });
    expect(forked.requests()).toMatchObject([{ model: 'claude-sonnet-4-5', turns: 1 }]);
    expect((await run.session.status()).model).toBe('gpt-6-sol');
  });

  test('but not one that has no URL', async () => {
    const run = await belay.start([say('Done.')]);
    await run.reaches('done');
    await expect(run.session.send('More.', { model: 'azure' })).rejects.toThrow('ANTHROPIC_FOUNDRY_RESOURCE');
    expect((await run.session.status()).state).toBe('done');
  });

  test('from a small model that the endpoint does not serve', async () => {
    const memory = ({ model }) => (model.includes('haiku') ? fault.status(404) : say('NONE'));
    const run = await belay.start([read, say('Done.')], { purposes: { memory } });
    await run.reaches('done');
    const asked = () => run.requests({ all: true }).filter(({ purpose }) => purpose === 'memory');
    await eventually(() => asked().length === 2);
    expect(asked().map(({ model }) => model)).toEqual(['claude-haiku-5-5', 'claude-opus-5-6']);
  });
});

test('a request that is too large for the rate limit is compacted, not retried', async () => {
  const tooLarge = fault.status(429, { message: 'Request too large on tokens per min (TPM): Limit 30000' });
  const run = await belay.start([read, tooLarge, say('Done.')]);
  await run.reaches('done');
  expect([(await run.events('compacted')).length, (await run.events('retry')).length]).toEqual([1, 0]);
});

test('a model gets no more tools than it takes, and the user is told which are left out', async () => {
  const repo = makeRepo({ a: '' });
  const server = packageFile('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  writeFiles(repo, {
    '.belay/config.json': JSON.stringify({
      mcpServers: { files: { command: process.execPath, args: [server, '.'] } },
    }),
  });
  await trustRepo(belay.paths, repo);
  const run = await belay.start([say('Done.')], { repo, model: 'narrow' });
  await run.reaches('done');
  expect(run.requests()[0].tools).toHaveLength(22);
  expect(await notes(run)).toMatch(/narrow takes 22 tools\. Those from mcp__files__\w+ on are left out/);
});

test('a session that is told to send few heartbeats gives Temporal a longer timeout', async () => {
  belay.script('quiet', [say('Done.')]);
  await belay.cli(['run', 'Do it.', '--id', 'quiet', '--sandbox', 'off'], {
    cwd: makeRepo({ a: '' }),
    env: { BELAY_HEARTBEAT: '15s' },
  });
  const { events } = JSON.parse(
    (await belay.temporal('workflow', 'show', '-w', 'quiet', '-o', 'json')).stdout,
  );
  const calls = events
    .map((event) => event.activityTaskScheduledEventAttributes)
    .filter((one) => one?.activityType.name === 'callModel');
  expect(calls.map(({ heartbeatTimeout }) => heartbeatTimeout)).toEqual(['60s']);
});

describe('doctor --model', () => {
  const works = [call('lookup', { name: 'rope' }), ({ results }) => say(results[0].text)];
  async function doctor(script, args = [], env = {}) {
    belay.script('doctor', script);
    const { status, stdout } = await belay.cli(['doctor', '--json', '--model', ...args], { env });
    const { findings } = JSON.parse(stdout);
    return { status, ...Object.fromEntries(findings.map(({ stage, ...verdict }) => [stage, verdict])) };
  }

  test.each([[[]], [['gpt-6-sol']], [['gemini-3-pro-preview']]])(
    '%j takes two steps with a call, and says what they cost',
    async (args) => {
      expect(await doctor(works, args)).toMatchObject({
        status: 0,
        'tool call': { result: 'ok', detail: 'lookup {"name":"rope"}' },
        'second step': { result: 'ok' },
        cost: { detail: expect.stringMatching(/^\d+ tokens, \$0\.00\d\d$/) },
      });
    },
  );

  test("signs in to Foundry with Azure's command", async () => {
    const bin = makeFolder();
    writeScript(join(bin, 'az'), `echo '${JSON.stringify({ accessToken: API_KEY, expires_on: 4e9 })}'`);
    const env = { PATH: bin, ANTHROPIC_FOUNDRY_BASE_URL: `${belay.model.url}/foundry` };
    expect(await doctor(works, ['azure'], env)).toMatchObject({ status: 0, 'second step': { result: 'ok' } });
  });

  test.each([
    [
      [fault.status(400, { message: 'This key needs the anthropic-workspace-id header' })],
      'reply',
      'Set ANTHROPIC_WORKSPACE_ID',
    ],
    [[fault.status(404)], 'reply', 'Check the base URL and the name of the model'],
    [[say('I cannot call tools.')], 'tool call', '--jinja'],
    [[works[0], fault.status(402)], 'second step', 'Add credit'],
  ])('says what fails, and how to fix it (%#)', async (script, stage, advice) => {
    const found = await doctor(script);
    expect([found.status, found[stage].result]).toEqual([1, 'failed']);
    expect(JSON.stringify(found[stage])).toContain(advice);
  });
});
