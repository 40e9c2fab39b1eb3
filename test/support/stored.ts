// Work that is written straight to the store, in a moment however large it is. It can be looked at, but not continued.
import { openStore } from '../../activities/store/open.ts';
import { saveReport } from '../../activities/store/sessions.ts';
import { saveList } from '../../activities/store/units.ts';
import { batchesOf } from '../../activities/system/batches.ts';
import { belayHome } from '../../activities/system/home.ts';

const UNITS_A_BATCH = 25;

/** A stopped campaign. Its units are `src/0.js` and so on: the first `landed` by script, then `parked`, and the rest never started. */
export async function storeCampaign(env, id, { total, landed = total, parked = 0 }) {
  const store = await openStore(belayHome(env), env);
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
  ];
  const counts = { total, landed, unchanged: 0, running: 0, parked, skipped: 0 };
  await saveStopped(store, { id, task: 'Convert {unit}', units: counts }, events);
}

/** A stopped session, each of whose steps has a reply and a command. */
export async function storeSession(env, id, steps) {
  const events = Array.from({ length: steps }, (_, index) => {
    const step = index + 1;
    const reply = { step, attempt: `${step}`, text: `This is **step ${step}**.`, thinking: '' };
    const call = { step, call: `call-${step}`, tool: 'bash', summary: `bash: npm test -- part-${step}` };
    return [
      { type: 'reply', ...reply, usd: 0.01, contextTokens: 2000 + step },
      { type: 'tool-started', ...call },
      { type: 'tool-ended', ...call, text: 'ok\n'.repeat(50), isError: false },
    ];
  });
  await saveStopped(await openStore(belayHome(env), env), { id, task: 'Test it all', steps }, events.flat());
}

async function saveStopped(store, { id, ...facts }, events) {
  const time = new Date().toISOString();
  const status = {
    ...{ id, state: 'stopped', result: 'Stopped.', startedAt: time, updatedAt: time },
    ...{ repo: '/shop', branch: `belay/${id}`, workspace: '', model: 'none', mode: 'auto' },
    ...{ steps: 0, minutes: 0, spent: { usd: 0, tokens: 0 }, budget: {}, requests: [], plan: [] },
    ...facts,
  };
  const ref = { id, uuid: id, ancestors: [], spec: '' };
  await saveReport(store, {
    record: { ref, status, profile: {}, counters: { revision: 0 } },
    steps: [],
    events: events.map((event, at) => ({ ...event, id: `event-${at}`, time, session: id })),
  });
  await store.close();
}
