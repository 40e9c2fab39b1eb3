// The clouds speak Anthropic's API, on which loop.test.ts runs. What they change is the transport and the sign-in, so
// one session on each carries every kind of message. activities/model/providers.test.ts has their streams and errors.
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { API_KEY, useBelay } from '../support/belay.ts';
import { filesHolding } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';

const edit = (old_string, new_string) => call('edit', { path: 'a.txt', old_string, new_string });

describe.each(['bedrock', 'vertex', 'foundry'])('on %s', (provider) => {
  const belay = useBelay({ provider });

  test('a session gets past bad calls and a failed verify, takes a second task, and keeps no key', async () => {
    const steps = [
      reply(call('teleport'), bash('env; cat .env'), bash('seq 40000')),
      fault.rawCall('write', '{"path": "b.txt", "content": "say "hi""}'),
      say('Done already.'),
      edit('one', 'two'),
      say('First.'),
      edit('two', 'two, three'),
      say('Second.'),
    ];
    const files = { 'a.txt': 'one\n', '.env': `KEY=${API_KEY}\n` };
    const run = await belay.start(steps, { files, verify: 'grep -q two a.txt' });

    const first = await run.reaches('done');
    expect(first.spent.usd).toBeGreaterThan(0);
    expect(run.results()).toMatchObject([
      { isError: true, text: expect.stringContaining('no tool teleport') },
      { isError: false, text: expect.stringContaining('KEY=[secret]') },
      { isError: false, text: expect.stringMatching(/^1\n2\n.*left out.*\n40000$/s) },
      { isError: true, text: expect.stringContaining('not valid JSON') },
      { isError: false },
    ]);
    expect(run.requests()[3].lastUserText).toContain('not finished');

    await run.session.send('Now add three');
    expect(await run.reaches('done')).toMatchObject({ steps: 7, result: 'Second.' });
    expect(run.landed('a.txt')).toBe('two, three');
    expect(run.requests().map(({ api }) => api)).toEqual(steps.map(() => provider));

    const history = (await belay.temporal('workflow', 'show', '-w', run.id, '-o', 'json')).stdout;
    expect(history).toContain('callModel');
    expect(history).not.toContain(API_KEY);
    expect(filesHolding(belay.home, API_KEY).filter((path) => !/(^|\/)workspaces\//.test(path))).toEqual([]);
  });
});
