import { startWatchdog } from '../../../activities/model/watchdog.ts';
import { jest } from '@jest/globals';

afterEach(() => jest.useRealTimers());

test('feeding holds the watchdog off, and silence trips it', () => {
  jest.useFakeTimers();
  const watchdog = startWatchdog(1000);
  jest.advanceTimersByTime(900);
  watchdog.feed();
  jest.advanceTimersByTime(900);
  expect(watchdog.signal.aborted).toBe(false);
  jest.advanceTimersByTime(200);
  expect(watchdog.signal.aborted).toBe(true);
});

test('a process that was frozen for longer than the limit does not trip it on waking', async () => {
  const watchdog = startWatchdog(100);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  await new Promise((resolve) => setTimeout(resolve));
  watchdog.stop();
  expect(watchdog.signal.aborted).toBe(false);
});
