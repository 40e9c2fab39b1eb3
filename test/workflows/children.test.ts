import { PARENT_GONE } from '../../workflows/protocol/children.ts';
import { calls, fails, hangs, inTurn, launch, model, needsApproval, news, RESULT } from './activities.ts';
import { simulate } from './simulator.ts';

const CHILD = 'one.explorer-1';
const QUIET_MS = 60_000;

describe('a parent', () => {
  const effect = { kind: 'delegate', agent: 'explorer', profile: launch({ kind: 'subagent' }).profile };
  const parent = (activities) =>
    simulate('session', launch(), {
      callModel: model(calls('read')),
      runTool: () => ({ ...RESULT, effect }),
      ...activities,
    });
  const request = { id: 'abcd.1', session: CHILD, kind: 'tool', summary: 'Run it?', detail: '' };

  test("shows its child's request, forwards the answer, and gives the model the child's result", async () => {
    const run = await parent();
    await run.signal('news', news(CHILD, { state: 'waiting', requests: [request] }));
    await run.answer('allow');
    expect(run.sent).toMatchObject([{ id: CHILD, name: 'approval', payload: { id: request.id } }]);
    await run.signal('news', news(CHILD, { state: 'done', result: { text: 'Found.', stored: 'found' } }));
    expect(run.inputs('callModel')[1].additions).toMatchObject([{ stored: 'found' }]);
  });

  test('that is stopped ends only after its child', async () => {
    const run = await parent();
    await run.signal('stop');
    expect([run.sent.at(-1).payload.stopping, run.result]).toEqual([true, undefined]);
    await run.signal('news', news(CHILD, { state: 'stopped' }));
    expect(run.result.state).toBe('stopped');
  });

  test('outlives a check on its children that fails, and learns from the next', async () => {
    const ending = { id: CHILD, state: 'failed', result: { text: 'Its workflow was terminated.' } };
    const run = await parent({ checkChildren: inTurn(fails('The record is damaged.'), [ending]) });
    await run.wait(QUIET_MS);
    expect([run.status().state, run.failure]).toEqual(['running', undefined]);
    await run.wait(QUIET_MS);
    expect(run.inputs('callModel')[1].additions[0].text).toContain('was terminated');
  });

  test('that comes back from the store starts again only a child that was lost too', async () => {
    const run = await parent({
      findChild: inTurn({ kind: 'running' }, { kind: 'cut-short', launch: launch() }),
    });
    await run.restore();
    expect(run.started).toHaveLength(1);
    await run.restore();
    expect(run.started.map(({ id }) => id)).toEqual([CHILD, CHILD]);
  });
});

describe('a child', () => {
  const directive = { paused: false, stopping: false, shared: {}, grants: [] };
  const parent = { id: 'parent', root: 'parent', lineage: ['uuid'], tag: '.1', directive };
  const child = (activities) => simulate('session', { ...launch({ kind: 'unit' }), parent }, activities);
  const asking = () => child({ callModel: model(calls('write')), runTool: needsApproval() });
  const lastNews = (run) => run.sent.at(-1).payload;

  test("follows its parent's pause, grants and stop", async () => {
    const run = await child({ callModel: model(calls('write'), calls('write')), runTool: needsApproval() });
    await run.signal('directive', { ...directive, paused: true, grants: ['bash(ls)'] });
    await run.answer('allow');
    expect([run.status().state, run.inputs('runTool').length]).toEqual(['paused', 1]);
    await run.signal('directive', directive);
    expect(run.inputs('runTool')[1].grants).toEqual(['bash(ls)']);
    await run.signal('directive', { ...directive, stopping: true });
    expect(lastNews(run).state).toBe('stopped');
  });

  test('gives up its slot while it waits, and goes on in the next with its files', async () => {
    const run = await asking();
    await run.signal('directive', { ...directive, slot: null });
    expect([run.work().slice(-2), lastNews(run)]).toMatchObject([
      ['checkpoint', 'release'],
      { vacated: true, wantsSlot: false },
    ]);
    await run.answer('allow');
    expect([lastNews(run).wantsSlot, run.inputs('runTool').length]).toEqual([true, 1]);
    await run.signal('directive', { ...directive, slot: { spec: 'spec-2', workspace: '/slot-2' } });
    expect(run.inputs('prepare')[1]).toMatchObject({
      session: { spec: 'spec-2' },
      from: { checkpoint: 'files-1' },
    });
    expect(lastNews(run).state).toBe('done');
  });

  test('finishes its step before it stops for new settings, but does not wait for a check', async () => {
    let reply;
    const callModel = (input) =>
      new Promise((resolve) => (reply = () => resolve(model(calls('bash'))(input))));
    const run = await child({ callModel });
    await run.signal('directive', { ...directive, isOutdated: true });
    reply();
    await run.settle();
    expect([run.result.state, run.work()]).toEqual([
      'stopped',
      ['prepare', 'callModel', 'runTool', 'checkpoint', 'release'],
    ]);

    const checking = await simulate(
      'session',
      { ...launch({ kind: 'unit', verify: 'watch' }), parent },
      { verify: hangs },
    );
    await checking.signal('directive', { ...directive, isOutdated: true });
    expect(checking.work().slice(-2)).toEqual(['verify', 'halt']);
  });

  test('stops when its parent is gone', async () => {
    const run = await child({ callModel: model(calls('write'), calls('write')), runTool: needsApproval() });
    run.gone.add('parent');
    await run.answer('allow');
    expect(run.result).toMatchObject({ state: 'stopped', result: PARENT_GONE });
  });
});
