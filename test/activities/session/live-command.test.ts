import { jest } from '@jest/globals';
import { LiveCommand, listCommands } from '../../../activities/session/live-command.ts';

beforeEach(() => jest.useFakeTimers({ now: 1000 }));
afterEach(() => jest.useRealTimers());

test('output that is sent again after a restart ends no silence, however late it comes', async () => {
  let stored;
  const store = { get: async () => stored, put: async (_, __, record) => (stored = { ...record }) };
  const work = { store, spec: {}, session: { id: 's', uuid: 'u', ancestors: [] }, secrets: () => [] };
  const shownAfter = async (ms) => {
    await jest.advanceTimersByTimeAsync(ms);
    return listCommands({ list: async () => [stored] }, work.session);
  };
  const asBefore = [{ startedAt: 1000, outputAt: 1000, tail: 'one\n' }];

  new LiveCommand(work, 'call', 'make').add('one\n');
  expect(await shownAfter(1000)).toMatchObject(asBefore);
  // Its worker dies.
  jest.clearAllTimers();
  expect(await shownAfter(60_000)).toEqual([]);

  const live = new LiveCommand(work, 'call', 'make');
  expect(await shownAfter(1000)).toMatchObject(asBefore);
  live.add('one\n');
  expect(await shownAfter(1000)).toMatchObject(asBefore);
  live.add('two\n');
  const outputAt = Date.now();
  expect(await shownAfter(1000)).toMatchObject([{ startedAt: 1000, outputAt, tail: 'one\ntwo\n' }]);
});
