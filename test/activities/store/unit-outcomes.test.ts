import { FileStore } from '../../../activities/store/file-store.ts';
import { getRecord, putRecord, saveReport } from '../../../activities/store/sessions.ts';
import { sweep } from '../../../activities/store/sweep.ts';
import { storeResult } from '../../../activities/store/transcript/results.ts';
import { saveList } from '../../../activities/store/units.ts';
import { reader } from '../../../src/client/events.ts';
import { units } from '../../../src/client/units.ts';
import { makeFolder } from '../../support/repo.ts';

const at = (second) => new Date(second * 1000).toISOString();
const SPENT = { usd: 0.25, tokens: 900 };
const campaign = {
  ref: { id: 'c', uuid: 'c-uuid', ancestors: [], spec: 'spec' },
  counters: { revision: 1 },
  status: { units: { total: 3 }, requests: [] },
};
const a = { index: 0, name: 'a.js', session: 'c.unit-1' };
let store;

beforeEach(async () => {
  store = await FileStore.open(makeFolder());
  await putRecord(store, unitRecord());
});

function unitRecord(status = {}, revision = 5, parent = 'c-uuid') {
  const unit = { name: 'a.js', state: 'landing' };
  return {
    ref: { id: 'c.unit-1', uuid: 'a-uuid', ancestors: [parent], spec: 'spec' },
    counters: { revision },
    status: { state: 'done', result: 'Converted.', unit, spent: SPENT, updatedAt: at(10), ...status },
  };
}

const publish = (event) => saveReport(store, { record: campaign, steps: [], events: [event] });
const move = (second, state, change = {}) =>
  publish({ type: 'units', id: `e${second}`, time: at(second), state, units: [{ ...a, ...change }] });
const status = async () => (await getRecord(store, 'c.unit-1')).status;
const failure = async (text) => ({
  command: 'npm test',
  stored: (await storeResult({ store, secrets: () => [] }, { text })).stored,
});

async function log() {
  const events = [];
  for await (const event of reader(store, 'a-uuid').onward()) events.push(event);
  return events;
}

test.each([
  ['pending', { note: 'verify failed' }, 'done', 'Its campaign sent it back: verify failed'],
  ['parked', { note: 'verify failed' }, 'failed', 'Its campaign parked it: verify failed'],
  ['skipped', {}, 'stopped', 'Its campaign skipped it.'],
  ['landed', { landedWith: ['b.js'] }, 'done', 'Its campaign landed it together with b.js.'],
])('a unit that is %s says so in its own status and log', async (state, change, sessionState, text) => {
  await move(11, state, change);
  expect(await status()).toMatchObject({ state: sessionState, result: 'Converted.' });
  expect((await status()).unit).toEqual({ name: 'a.js', state, reason: change.note });
  expect(await log()).toMatchObject([{ type: 'note', session: 'c.unit-1', text }]);
});

test('its log has the check that sent it back once, however often the report is saved', async () => {
  const change = { note: 'verify failed', failure: await failure('FAIL a.test.js') };
  await move(11, 'parked', change);
  const saved = await getRecord(store, 'c.unit-1');
  await move(11, 'parked', change);
  expect(await getRecord(store, 'c.unit-1')).toEqual(saved);
  expect(await log()).toMatchObject([
    { type: 'check-started', command: 'npm test' },
    { type: 'check-ended', command: 'npm test', passed: false, text: 'FAIL a.test.js' },
    { type: 'note' },
  ]);
});

test('a parked unit that lands after all is done, and stays so when the parking is saved again', async () => {
  await move(11, 'parked', { note: 'verify failed' });
  await move(12, 'landed');
  await move(11, 'parked', { note: 'verify failed' });
  expect(await status()).toMatchObject({ state: 'done', unit: { state: 'landed' } });
});

test('a late report leaves a unit that has started again alone', async () => {
  const running = unitRecord({ state: 'running', unit: { state: 'running' }, updatedAt: at(12) }, 1005);
  await putRecord(store, running);
  await move(11, 'parked', { note: 'verify failed' });
  expect(await status()).toEqual(running.status);
});

test("a late copy of the unit's own last report does not unpark it, but its next start does", async () => {
  await move(11, 'parked', { note: 'verify failed' });
  await putRecord(store, unitRecord());
  expect((await status()).state).toBe('failed');
  await putRecord(store, unitRecord({ state: 'running', updatedAt: at(12) }, 1005));
  expect((await status()).state).toBe('running');
});

test('a unit whose workflow was terminated asks nothing more once it is parked', async () => {
  await putRecord(store, unitRecord({ state: 'waiting', result: null, requests: [{ id: 'r1' }] }, 6));
  await move(11, 'parked', { note: 'It was terminated.' });
  expect(await status()).toMatchObject({ state: 'failed', result: 'It was terminated.', requests: [] });
});

test('a unit of an earlier campaign with the same id is left alone', async () => {
  await putRecord(store, unitRecord({}, 6, 'earlier-uuid'));
  await move(11, 'parked', { note: 'verify failed' });
  expect((await status()).state).toBe('done');
  expect(await log()).toEqual([]);
});

test('the output of a failed landing is kept as long as its campaign, and no longer', async () => {
  const failed = await failure('FAIL a.test.js');
  await move(11, 'parked', { failure: failed });
  const other = { ref: { uuid: 'other' }, names: failed.stored };
  const later = new Date(Date.now() + 60_000);
  await sweep(store, [other], [campaign], later);
  expect(await store.getContent(failed.stored)).toContain('FAIL a.test.js');
  await sweep(store, [campaign], [], later);
  await expect(store.getContent(failed.stored)).rejects.toThrow('is missing');
});

test("a list of units has each one's cost, and reads only the records of those under way", async () => {
  const names = ['a.js', 'b.js', 'c.js'];
  const list = await saveList(
    store,
    names.map((name) => ({ name, after: [] })),
  );
  await publish({ type: 'units-listed', id: 'listed', list });
  await move(9, 'running', { escalated: true });
  expect((await units({ store }, 'c'))[0]).toMatchObject({ state: 'running', spent: SPENT });

  await move(11, 'landed');
  await move(12, 'landed', { index: 1, name: 'b.js', session: undefined, byScript: true });
  await store.delete('sessions', 'c.unit-1');
  expect(await units({ store }, 'c')).toEqual([
    { name: 'a.js', session: 'c.unit-1', state: 'landed', escalated: true, spent: SPENT },
    { name: 'b.js', state: 'landed', byScript: true, spent: { usd: 0, tokens: 0 } },
    { name: 'c.js', state: 'pending', spent: { usd: 0, tokens: 0 } },
  ]);
});
