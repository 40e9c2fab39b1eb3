// A model this small solves nothing, so these tests are about the protocol.
import { useBelay } from '../support/belay.ts';
import { startLlama } from './programs.ts';
import { APIS, tap } from './tap.ts';

const WINDOW = 1536;
const task = 'Read the file a.txt';

let llama;
const belay = useBelay(async () => {
  llama = await tap(await startLlama(WINDOW));
  // Belay is told of a larger window than there is, so it is the server that reports an overflow.
  const entry = ([provider, path]) => [
    provider,
    { provider, baseUrl: llama.url + path, window: 12_000, maxOutput: 48 },
  ];
  return { provider: 'anthropic', config: { models: Object.fromEntries(Object.entries(APIS).map(entry)) } };
});

describe.each(Object.keys(APIS))("llama.cpp's %s API", (model) => {
  test('takes a real call round, and nonsense ends in stuck or on the budget', async () => {
    const files = { 'a.txt': 'The rope is green.\n' };
    const run = await belay.start([], { task, files, model, verify: 'test -f solved', budget: { steps: 2 } });
    const { requests, spent } = await run.reaches('waiting');

    expect(['stuck', 'budget']).toContain(requests[0].kind);
    expect((await run.events('tool-ended'))[0]).toMatchObject({ tool: 'read', isError: false });
    expect(llama.of(run.id)[1].sent).toContain('The rope is green.');
    expect([llama.refusals(run.id), await run.events('retry')]).toEqual([[], []]);
    expect(spent.tokens).toBeGreaterThan(1000);
  });

  test('reports an overflow, which compacts', async () => {
    const files = { 'a.txt': `${'1234567890'.repeat(10)}\n`.repeat(7) };
    const run = await belay.start([], { task, files, model, verify: 'test -f solved', budget: { steps: 2 } });
    await run.asks('budget');

    expect(await run.events('compacted')).toHaveLength(1);
    expect(llama.of(run.id).at(-1)).toMatchObject({ purpose: 'step', status: 200 });
    expect(
      llama.refusals(run.id).map((said) => /exceeds the available context size/.test(said)),
    ).not.toContain(false);
    expect(llama.refusals(run.id)).not.toEqual([]);
  });
});
