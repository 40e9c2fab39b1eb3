import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';

const belay = useBelay({ env: { BELAY_HISTORY_LIMIT: '30' } });

const delegate = (agent, task = `Be the ${agent}`) => call('delegate', { agent, task });
const write = (path) => call('write', { path, content: 'x' });

/** The parent goes through `steps`, and a child is scripted by `child`. Both go by their conversation. */
const family = (steps, child) => (request) =>
  request.session.includes('.') ? child(request) : steps[request.turns];

test('read-only subagents work side by side with a fresh context, and return only their reports', async () => {
  const both = gate();
  const asking = new Set();
  const child = ({ session, turns, lastUserText }) => {
    if (turns > 0) return say(`Report of ${session.split('.')[1]}`);
    if (asking.add(lastUserText).size === 2) both.open();
    return fault.hang(reply(call('read', { path: 'a.txt' }), write('sneaky')), both.opened);
  };
  const run = await belay.start(
    family([reply(delegate('explorer'), delegate('reviewer'), delegate('wizard')), say('Done.')], child),
  );
  const { spent } = await run.reaches('done');

  expect(run.results()).toMatchObject([
    { text: 'Report of explorer-1' },
    { text: 'Report of reviewer-2' },
    { isError: true, text: expect.stringContaining('Choose from: explorer') },
  ]);
  const all = run.requests({ all: true });
  expect(
    all.filter(({ session, text }) => session.includes('explorer') && text.includes('Do the task')),
  ).toEqual([]);
  expect(await run.file('sneaky')).toBeUndefined();
  const tokens = (await belay.client.usage()).reduce((sum, row) => sum + row.tokens, 0);
  expect(spent.tokens).toBeGreaterThanOrEqual(
    all
      .filter(({ purpose }) => purpose === 'step')
      .flatMap(({ usage }) => Object.values(usage))
      .reduce((a, b) => a + b),
  );
  expect(tokens).toBeGreaterThanOrEqual(spent.tokens);
});

test("writers take turns in the parent's workspace, with its mode, and ask in its name", async () => {
  const files = {
    '.claude/agents/Scribe.MD':
      '\uFEFF---\r\nname: scribe\r\ndescription: Use when: writing\r\ntools: Read, Write\r\n---\r\nYou write.\r\n',
  };
  const child = ({ session, turns }) => (turns === 0 ? write(session.split('.')[1]) : say('Written.'));
  const run = await belay.start(family([reply(delegate('coder'), delegate('scribe')), say('Done.')], child), {
    files,
    mode: 'ask',
  });

  const first = await run.asks('tool');
  expect(first.session).toBe(`${run.id}.coder-1`);
  expect((await run.session.status()).requests).toHaveLength(1);
  await eventually(async () => (await belay.client.inbox()).some(({ id }) => id === first.id));
  await belay.signalWorkflow(run.id, 'approval', { id: first.id, decision: 'allow' });
  const second = await run.asks('tool');
  expect(second.id).not.toBe(first.id);
  await run.session.approve();
  await run.reaches('done');

  expect([run.landed('coder-1'), run.landed('scribe-2')]).toEqual(['x', 'x']);
  const scribe = run.requests({ all: true }).find(({ session }) => session.endsWith('scribe-2'));
  expect(scribe).toMatchObject({ tools: ['read', 'write'], system: expect.stringContaining('You write.') });
});

test("a subagent spends its parent's budget, pauses with it and stops with it", async () => {
  const child = ({ turns }) => call('read', { path: 'a.txt', limit: turns + 1 });
  const run = await belay.start(family([delegate('explorer')], child), { budget: { steps: 3 } });
  expect(await run.asks('budget')).toMatchObject({ session: run.id });
  expect(run.requests({ all: true })).toHaveLength(3);

  const explorer = await belay.client.session(`${run.id}.explorer-1`);
  await run.session.pause();
  await eventually(async () => (await explorer.status()).state === 'paused');
  await run.session.stop();
  expect((await explorer.status()).state).toBe('stopped');
});

test("in plan mode even a coder cannot write, and a subagent's subagent cannot delegate", async () => {
  const child = ({ turns, tools }) => {
    if (turns > 0) return say('Could not.');
    return tools.includes('delegate') ? delegate('coder') : write('deep');
  };
  const run = await belay.start(family([delegate('coder'), say('Done.')], child), { mode: 'plan' });
  await run.reaches('done');
  const deepest = run
    .requests({ all: true })
    .findLast(({ session }) => session === `${run.id}.coder-1.coder-1`);
  expect(deepest.results).toMatchObject([{ isError: true, text: expect.stringContaining('plan') }]);
});

test("a message to the parent answers its subagent's question", async () => {
  const child = ({ turns, results }) =>
    turns === 0 ? call('ask', { question: 'Which?' }) : say(results[0].text);
  const run = await belay.start(family([delegate('coder'), say('Done.')], child));
  await run.asks('question');
  await run.session.send('The second');
  await run.reaches('done');
  expect(run.results()[0].text).toContain('The second');
});
