import { openStore } from '../../activities/store/open.ts';
import { saveReport } from '../../activities/store/sessions.ts';
import { saveList } from '../../activities/store/units.ts';
import { batchesOf } from '../../activities/system/batches.ts';
import { belayHome } from '../../activities/system/home.ts';

const UNITS_A_BATCH = 25;

/**
 * Writes a stopped campaign straight to the store, in a moment however large it is. It can be looked at, but not
 * continued. Its units are `src/0.js` and so on: the first `landed` by script, then `parked`, and the rest never started.
 */
export async function storeCampaign(env, id, { total, landed = total, parked = 0 }) {
  const store = await openStore(belayHome(env), env);
  const time = new Date().toISOString();
  const units = Array.from({ length: total }, (_, index) => ({ index, name: `src/${index}.js` }));
  const list = await saveList(
    store,
    units.map(({ name }) => ({ name, after: [] })),
  );
  const moves = (states, some, more) =>
    batchesOf(some, UNITS_A_BATCH).flatMap((batch) =>
      states.map((state) => ({
        type: 'units',
        state,
        units: batch.map((unit) => ({ ...unit, ...more(unit) })),
      })),
    );
  const events = [
    { type: 'units-listed', list },
    ...moves(['running', 'landing', 'landed'], units.slice(0, landed), () => ({ byScript: true })),
    ...moves(['running', 'parked'], units.slice(landed, landed + parked), ({ name }) => ({
      note: `verify exited with status 1: ${name} has no default export`,
    })),
  ].map((event, at) => ({ ...event, id: `event-${at}`, time, session: id }));
  const status = {
    ...{ id, state: 'stopped', result: 'Stopped.', task: 'Convert {unit}', startedAt: time, updatedAt: time },
    ...{ repo: '/shop', branch: `belay/${id}`, workspace: '', model: 'none', mode: 'auto' },
    ...{ steps: 0, minutes: 0, spent: { usd: 0, tokens: 0 }, budget: {}, requests: [], plan: [] },
    units: { total, landed, unchanged: 0, running: 0, parked, skipped: 0 },
  };
  const ref = { id, uuid: id, ancestors: [], spec: '' };
  await saveReport(store, {
    record: { ref, status, profile: {}, counters: { revision: 0 } },
    steps: [],
    events,
  });
  await store.close();
}
