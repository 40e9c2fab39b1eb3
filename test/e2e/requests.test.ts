import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { writeFiles } from '../support/repo.ts';

const belay = useBelay();

const bash = (command) => call('bash', { command });
const read = call('read', { path: 'a.txt' });
const varied = ({ turns }) => bash(`echo ${turns}`);
const signal = (run, name, payload) => belay.signalWorkflow(run.id, name, payload);

describe('approvals', () => {
  test("Temporal's own CLI can approve, and who did is recorded", async () => {
    const run = await belay.start([bash('touch made'), say('Done.')], { mode: 'ask' });
    const request = await run.asks('tool');
    expect(request).toMatchObject({ summary: 'bash: touch made', detail: 'touch made', session: run.id });
    expect(await run.file('made')).toBeUndefined();

    await signal(run, 'approval', { id: request.id, decision: 'allow', by: 'ops' });
    await run.reaches('done');
    expect(run.landed('made')).toBe('');
    expect(await run.events('decision')).toMatchObject([
      { decision: 'allow', by: 'ops', request: { id: request.id } },
    ]);
  });

  test("an edit shows its diff, and a denial's message reaches the model", async () => {
    const edit = call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' });
    const run = await belay.start([reply(edit, read), say('Done.')], { mode: 'ask' });
    expect((await run.asks('tool')).detail).toContain('-one\n+two');
    await run.session.deny({ message: 'Leave that file alone' });
    await run.reaches('done');
    expect(run.results()).toMatchObject([
      { isError: true, text: expect.stringContaining('Leave that file alone') },
      { isError: false, text: expect.stringContaining('one') },
    ]);
  });

  test('a file that changes under an open request is shown again before it is written', async () => {
    const run = await belay.start([call('write', { path: 'a.txt', content: 'new\n' }), say('Done.')], {
      mode: 'ask',
      inPlace: true,
    });
    const first = await run.asks('tool');
    writeFiles(run.repo, { 'a.txt': 'precious\n' });
    await run.session.approve();
    const second = await run.asks('tool');
    expect(second.id).not.toBe(first.id);
    expect(second.detail).toContain('-precious');
  });

  test('a request that nobody answers in time is denied', async () => {
    const run = await belay.start([bash('touch made'), say('Done.')], {
      mode: 'ask',
      approvalTimeout: '200ms',
    });
    await eventually(async () => (await run.session.status()).state === 'done');
    expect(run.results()).toEqual([{ isError: true, text: expect.stringContaining('in time') }]);
    expect(await run.events('decision')).toMatchObject([{ decision: 'deny', by: 'timeout' }]);
  });

  test('--remember allows that call from then on, and no other', async () => {
    const run = await belay.start([bash('touch a'), bash('touch a'), bash('touch b')], { mode: 'ask' });
    await run.asks('tool');
    await run.session.approve({ remember: true });
    expect((await run.asks('tool')).detail).toBe('touch b');
  });

  test('a long request is clipped, and can be had whole', async () => {
    const command = `touch ${'x'.repeat(9000)} end`;
    const run = await belay.start([bash(command)], { mode: 'ask' });
    expect(await run.asks('tool')).toMatchObject({
      whole: expect.any(String),
      detail: expect.stringMatching(/x…$/),
    });
    expect((await run.session.request()).detail).toBe(command);
  });

  test('malformed and stray signals change nothing, and are logged', async () => {
    const run = await belay.start([bash('touch made'), say('Done.')], { mode: 'ask' });
    const { id } = await run.asks('tool');
    await Promise.all([
      signal(run, 'approval', { id: 'nope', decision: 'allow' }),
      signal(run, 'approval', { id, decision: 'yes' }),
      signal(run, 'approval'),
      signal(run, 'budget', { usd: -1 }),
      signal(run, 'message', 'just text'),
      signal(run, 'news', { requests: 1 }),
      signal(run, 'unheard-of'),
    ]);
    const ignored = async () => (await run.events('note')).filter(({ text }) => text.startsWith('Ignored'));
    await eventually(async () => (await ignored()).length >= 6);
    expect(await run.session.status()).toMatchObject({ requests: [{ id }], budget: { usd: 20 } });
    await run.session.approve();
    await run.reaches('done');
  });
});

describe('the budget', () => {
  test('a spent budget parks the session, and a raise continues it', async () => {
    const costly = (step) => ({ ...step, usage: { output: 50_000 } });
    const run = await belay.start([costly(read), costly(say('Done.'))], { budget: { usd: 0.5 } });
    expect((await run.asks('budget')).summary).toMatch(/\$1\.0\d of \$0\.50/);
    await run.session.setBudget({ usd: 0.9 });
    await run.asks('budget');
    expect(run.requests()).toHaveLength(1);
    await signal(run, 'budget', { usd: 5 });
    expect(await run.reaches('done')).toMatchObject({ budget: { usd: 5 }, steps: 2 });
  });

  test('allowing grants the first amount once more, and denying stops', async () => {
    const run = await belay.start(varied, { budget: { steps: 2 } });
    await run.asks('budget');
    await run.session.approve();
    await run.asks('budget');
    expect(await run.session.status()).toMatchObject({ steps: 4, budget: { steps: 4 } });
    await run.session.deny();
    expect((await run.reaches('stopped')).result).toContain('budget');
  });

  test('tokens and minutes are limits too', async () => {
    const byTokens = await belay.start(varied, { budget: { tokens: 100 } });
    const byTime = await belay.start([bash('sleep 1'), say('Done.')], { budget: { minutes: 0.015 } });
    expect((await byTokens.asks('budget')).summary).toContain('of 100 tokens');
    expect((await byTime.asks('budget')).summary).toContain('minutes');
  });

  test('the model is warned when it is nearly spent', async () => {
    const run = await belay.start(({ turns }) => call('read', { path: 'a.txt', limit: turns + 1 }), {
      budget: { steps: 7 },
    });
    await run.asks('budget');
    expect(
      run
        .requests()
        .map(({ lastUserText }) => lastUserText.includes('nearly spent'))
        .indexOf(true),
    ).toBe(6);
  });

  test('a model with no known price gets a step limit, and never shows $0', async () => {
    const run = await belay.start([say('Done.')], { model: 'my-model' });
    expect(await run.reaches('done')).toMatchObject({ spent: { usd: null }, budget: { steps: 200 } });
  });
});

describe('steering', () => {
  test('a message sent during the last reply is not lost', async () => {
    const held = gate();
    const run = await belay.start([fault.hang(say('Finished.'), held.opened), say('That too.')]);
    await eventually(() => run.requests().length === 1);
    await run.session.send('One more thing');
    held.open();
    expect((await run.reaches('done')).result).toBe('That too.');
    expect(run.requests()[1].lastUserText).toBe('One more thing');
  });

  test('an interrupt kills the command, and every call still has a result', async () => {
    const run = await belay.start([
      reply(bash('echo begun | tee mark; sleep 600'), bash('touch never')),
      say('Done.'),
    ]);
    await eventually(() => run.file('mark'));
    await run.session.send('Change of plan', { interrupt: true });
    await run.reaches('done');
    expect(run.requests()[1]).toMatchObject({
      lastUserText: 'Change of plan',
      results: [
        { text: expect.stringMatching(/begun.*stopped/s) },
        { text: expect.stringContaining('Not run') },
      ],
    });
    expect(await run.file('never')).toBeUndefined();
  });

  test('an interrupt withdraws an open request', async () => {
    const run = await belay.start([bash('touch made'), say('Done.')], { mode: 'ask' });
    await run.asks('tool');
    await run.session.send('Never mind', { interrupt: true });
    await run.reaches('done');
    expect(await run.file('made')).toBeUndefined();
  });

  test('a stop cuts a stream short, counts its tokens, and can be continued from', async () => {
    const run = await belay.start([fault.stall(), say('Done.')]);
    await eventually(async () => {
      for await (const { type } of run.session.events({ live: true })) if (type === 'delta') return true;
    });
    const stopped = await run.session.stop();
    expect(stopped).toMatchObject({ state: 'stopped', result: 'Stopped by tester.' });
    expect(stopped.spent.tokens).toBeGreaterThan(0);
    await eventually(() => run.requests()[0].outcome === 'hung-up');
    await run.session.send('Carry on');
    await run.reaches('done');
  });

  test('a pause lets the work in hand finish, and starts nothing until resumed', async () => {
    const held = gate();
    const run = await belay.start([fault.hang(bash('touch made'), held.opened), say('Done.')]);
    await eventually(() => run.requests().length === 1);
    await run.session.pause();
    held.open();
    await eventually(async () => (await run.session.status()).steps === 1);
    expect([(await run.reaches('paused')).doing, await run.file('made')]).toEqual([undefined, undefined]);
    await run.session.resume();
    await run.reaches('done');
  });

  test('cancelling the workflow is a stop', async () => {
    const run = await belay.start([bash('echo x > mark; sleep 600')]);
    await eventually(() => run.file('mark'));
    await belay.temporal('workflow', 'cancel', '-w', run.id);
    expect((await run.reaches('stopped')).result).toContain('cancelled');
  });

  test('a question parks the session until a message answers it', async () => {
    const run = await belay.start([
      call('ask', { question: 'Tabs or spaces?', options: ['tabs', 'spaces'] }),
      say('Done.'),
    ]);
    expect(await run.asks('question')).toMatchObject({
      summary: 'Tabs or spaces?',
      options: ['tabs', 'spaces'],
    });
    await run.session.send('tabs');
    await run.reaches('done');
    expect(run.results()[0].text).toContain('The user says: tabs');
  });
});
