import { FileStore } from '../../../activities/store/file-store.ts';
import { putRecord, saveReport } from '../../../activities/store/sessions.ts';
import { saveList } from '../../../activities/store/units.ts';
import { Session } from '../../../src/client/session.ts';
import { makeFolder } from '../../support/repo.ts';

const NAMES = ['a.js', './found.js', ...Array.from({ length: 448 }, (_, at) => `u${at}.js`)];
const record = (id, status) => ({
  ref: { id, uuid: id },
  counters: {},
  status: { id, requests: [], ...status },
});
let context, campaign, sent;

beforeEach(async () => {
  const store = await FileStore.open(makeFolder());
  const list = await saveList(
    store,
    NAMES.map((name) => ({ name, after: [] })),
  );
  const running = record('c', { state: 'running', units: {} });
  await saveReport(store, { record: running, steps: [], events: [{ type: 'units-listed', id: 'e', list }] });
  sent = [];
  const temporal = {
    describe: async () => ({ state: 'open' }),
    record: async () => running,
    signal: async (_id, name, { units, message }) => void sent.push({ name, units, message }),
    receipt: async () =>
      sent.at(-1).units?.includes('typo')
        ? { outcome: 'refused', reason: 'it has no unit typo' }
        : { outcome: 'accepted' },
  };
  context = { store, by: 'me', link: { call: (work) => work(temporal) } };
  campaign = new Session(context, 'c');
});

test('no names stand for the parked units, and an empty list for none', async () => {
  await campaign.skip([]);
  await campaign.retry(undefined, { message: 'Use the new helper' });
  expect(sent).toEqual([{ name: 'retry', message: 'Use the new helper' }]);
});

test('a name is sent once, as the list spells it', async () => {
  await campaign.skip(['./a.js', 'a.js', 'found.js', 'c.unit-7']);
  expect(sent).toEqual([{ name: 'skip', units: ['a.js', './found.js', 'c.unit-7'] }]);
});

test('many names take several signals, and a refusal says how far they got', async () => {
  await expect(campaign.retry([...NAMES, 'typo'])).rejects.toThrow(
    'c refused the retry: it has no unit typo\nThe retry holds for the first 400 units. Repeat it from u398.js on.',
  );
  expect(sent.map(({ units }) => units.length)).toEqual([200, 200, 51]);
});

test('a session that is no campaign is sent nothing', async () => {
  await putRecord(context.store, record('c.unit-1', { unit: {}, parent: 'c' }));
  await expect(new Session(context, 'c.unit-1').retry()).rejects.toThrow('Name its campaign, c.');
  expect(sent).toEqual([]);
});
