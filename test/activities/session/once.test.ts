import { once as fired } from 'node:events';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { withHeartbeat } from '../../../activities/session/heartbeat.ts';
import { Once } from '../../../activities/session/once.ts';
import { FileStore } from '../../../activities/store/file-store.ts';
import { makeFolder } from '../../support/repo.ts';

const attempt = (work, input, number = 1) =>
  new MockActivityEnvironment({ attempt: number }, { logger: new DefaultLogger('ERROR') }).run(() =>
    withHeartbeat(work(input), () => ['a-secret-value']),
  );

/** Two workers on one store, and the input of one piece of work. */
async function twoWorkers() {
  const store = await FileStore.open(makeFolder());
  const session = {
    id: 'one',
    uuid: 'one',
    ancestors: [],
    spec: await store.putContent('{"version":2,"settings":{}}'),
  };
  const worker = () => new Once({ store });
  return { first: worker(), second: worker(), input: { session, key: 'key-1' } };
}

test('a retry joins the attempt in flight, and another worker finds its outcome', async () => {
  const { first, second, input } = await twoWorkers();
  let times = 0;
  const count = async () => ({ times: ++times });
  const outcomes = await Promise.all([
    attempt(first.keyed(count), input),
    attempt(first.keyed(count), input),
  ]);
  outcomes.push(await attempt(second.keyed(count), input));
  expect(outcomes).toMatchObject(Array(3).fill({ times: 1 }));
});

test('a halt reaches work on another worker', async () => {
  const { first, second, input } = await twoWorkers();
  const untilHalted = first.keyed(async ({ signal }) => {
    await second.halt(input.session, [input.key]);
    if (!signal.aborted) await fired(signal, 'abort');
    return { halted: signal.aborted };
  });
  expect(await attempt(untilHalted, input)).toMatchObject({ halted: true });
});

test('an error is retried twice, is not recorded, and carries no secret into history', async () => {
  const { first, input } = await twoWorkers();
  const failing = first.keyed(() => Promise.reject(new Error('No luck with a-secret-value')));
  await expect(attempt(failing, input, 2)).rejects.toMatchObject({
    message: 'No luck with [secret]',
    nonRetryable: false,
  });
  await expect(attempt(failing, input, 3)).rejects.toMatchObject({ nonRetryable: true });
  expect(
    await attempt(
      first.keyed(async () => ({ fixed: true })),
      input,
    ),
  ).toMatchObject({ fixed: true });
});
