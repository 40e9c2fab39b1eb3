import { startBelay } from './start.ts';

export { API_KEY } from './model.ts';
export { kill, signal } from './processes.ts';
export { eventually, gate } from './wait.ts';

/**
 * Gives a test file, or a `describe`, a Belay of its own. `options` are those of `startBelay`, or a function that
 * gives them when the tests begin. `BELAY_TEST_PROVIDER=openai` moves every test that names no provider to that one.
 */
export function useBelay(options = {}) {
  const handle = {};
  const reported = new Set();
  let belay, earlierRuns;

  beforeAll(async () => {
    const chosen = typeof options === 'function' ? await options() : options;
    belay = await startBelay({ provider: globalThis.PROVIDER ?? process.env.BELAY_TEST_PROVIDER, ...chosen });
    // Not a copy, since `worker` changes.
    Object.setPrototypeOf(handle, belay);
  });

  // A session that a `beforeAll` started is shared by several tests, and so is left running.
  beforeEach(() => void (earlierRuns = belay.runs.length));

  afterEach(async () => {
    if (belay.isConnected())
      await Promise.all(belay.runs.splice(earlierRuns).map(({ session }) => session.stop()));
    // The scripted model refuses what the real one refuses, so this checks every request of every test.
    const refused = belay.model.requests.filter((request) => request.refusal && !reported.has(request));
    for (const request of refused) reported.add(request);
    const isExpected = (reason) => options.window && /is too long|context (length|window)/.test(reason);
    expect(refused.map(({ refusal }) => refusal).filter((reason) => !isExpected(reason))).toEqual([]);
  });

  afterAll(() => belay?.close());

  return handle;
}
