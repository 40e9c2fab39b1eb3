// Reads that begin while their reply streams, and checkpoints that begin as the last call ends.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { freePort } from '../support/postgres.ts';
import { filesHolding, writeFiles } from '../support/repo.ts';

const belay = useBelay();

const read = (path) => call('read', { path });
const texts = (run) => run.results().map(({ text }) => text);
const historyOf = async ({ id }) =>
  JSON.parse((await belay.temporal('workflow', 'show', '-w', id, '-o', 'json')).stdout).events;
/** Fills the second half of a stream. */
const CHATTER = Array(6).fill(say('I am reading it.'));

/** A reply whose second half waits until the store has a result with `text`. */
const untilStored = (text, held) =>
  fault.hang(
    held,
    eventually(() => filesHolding(belay.paths.store, text).length > 0),
  );

test('a read is made while its reply still streams, and is logged after that reply', async () => {
  const steps = [() => untilStored('early bird', reply(read('a.txt'), ...CHATTER)), say('Done.')];
  const run = await belay.start(steps, { files: { 'a.txt': 'early bird\n' } });
  await run.reaches('done');
  expect(texts(run)).toEqual([expect.stringContaining('early bird')]);
  const types = (await run.events()).map(({ type }) => type).filter((type) => /^(reply|tool)/.test(type));
  expect(types).toEqual(['reply', 'tool-started', 'tool-ended', 'reply']);
  // The UI labels a local activity by its type.
  const marker = (await historyOf(run)).find((event) => event.markerRecordedEventAttributes);
  const [{ data }] = marker.markerRecordedEventAttributes.details.data.payloads;
  expect(JSON.parse(atob(data)).activity_type).toBe('read a.txt');
});

test('nobody sees a read whose reply is then cut off', async () => {
  const cut = reply(read('a.txt'), ...CHATTER, fault.cutCall('read', { path: 'a.txt', limit: 1 }));
  const steps = [() => untilStored('unseen', fault.stop('max_tokens', cut)), say('Done.')];
  const run = await belay.start(steps, { files: { 'a.txt': 'unseen\n' } });
  await run.reaches('done');
  expect(texts(run)).toEqual([expect.stringContaining('Not run')]);
  expect(await run.events('tool-started')).toEqual([]);
});

test('a read sees what the calls before it in its reply have written, and nothing of those after it', async () => {
  const change = call('bash', { command: 'echo two > a.txt' });
  const run = await belay.start([reply(read('a.txt'), change, read('a.txt')), say('Done.')]);
  await run.reaches('done');
  expect(texts(run)).toEqual([
    expect.stringContaining('one'),
    expect.any(String),
    expect.stringContaining('two'),
  ]);
});

test('a read is made again if its reply goes on for long', async () => {
  const stored = () => filesHolding(belay.paths.store, 'soon stale').length > 0;
  const changeAndLinger = async () => {
    await eventually(stored);
    writeFiles(run.workspace, { 'a.txt': 'fresh\n' });
    await sleep(4000); // The passing of time is the very cause.
  };
  const steps = [() => fault.hang(reply(read('a.txt'), ...CHATTER), changeAndLinger()), say('Done.')];
  const run = await belay.start(steps, { files: { 'a.txt': 'soon stale\n' } });
  await run.reaches('done');
  expect(texts(run)).toEqual([expect.stringContaining('fresh')]);
});

test('a workspace that is deleted in the middle of a reply is rebuilt for the reads that follow', async () => {
  const stored = () => filesHolding(belay.paths.store, 'first in line').length > 0;
  const deleted = () => eventually(stored).then(() => rmSync(run.workspace, { recursive: true }));
  const steps = [() => fault.hang(reply(read('a.txt'), ...CHATTER, read('b.txt')), deleted()), say('Done.')];
  const run = await belay.start(steps, { files: { 'a.txt': 'first in line\n', 'b.txt': 'second\n' } });
  await run.reaches('done');
  expect(texts(run)[1]).toMatch(/second/);
  expect(texts(run).join()).toContain('has been rebuilt');
});

test('each call and checkpoint has its own name in the history, however early it began', async () => {
  const search = reply(read('a.txt'), call('grep', { pattern: 'one' }));
  const run = await belay.start([search, call('write', { path: 'b.txt', content: '' }), say('Done.')]);
  await run.reaches('done');
  const names = (await historyOf(run)).flatMap(({ userMetadata }) =>
    userMetadata ? JSON.parse(atob(userMetadata.summary.data)) : [],
  );
  expect(names).toEqual(
    expect.arrayContaining([
      'read a.txt',
      expect.stringMatching(/^grep/),
      'write b.txt',
      'checkpoint: step 2',
    ]),
  );
});

describe('a worker that serves metrics, with its server on this machine', () => {
  let address;
  const metered = useBelay(async () => ({
    env: { BELAY_METRICS_ADDRESS: (address = `127.0.0.1:${await freePort()}`) },
  }));

  test('counts a read under its tool, and never under its path', async () => {
    const run = await metered.start([read('a.txt'), read('a.txt'), say('Done.')]);
    await run.reaches('done');
    const served = await (await fetch(`http://${address}/metrics`)).text();
    expect(served).toMatch(/belay_tool_milliseconds_count\{[^}]*tool="read".*\} 2\n/);
    expect(served).not.toContain('a.txt');
  });
});
