// Runs a workflow in this process, with no server, so that its decisions can be tested in milliseconds. It stands in
// for the few functions of Temporal's SDK that the workflows use. Replay and real timing are tested elsewhere.
import { randomUUID } from 'node:crypto';
import { jest } from '@jest/globals';
import * as sdk from '@temporalio/workflow';
import { ACTIVITIES } from './activities.ts';

const copy = (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value)));
const never = () => new Promise(() => {});

/** The workflow and its present run. Whatever an earlier run was waiting for never comes. */
let world, run;

const later = (work) => {
  const own = run;
  return work.finally(() => (own === run ? undefined : never()));
};

function condition(holds, timeoutMs = undefined) {
  return later(
    new Promise((resolve) => {
      if (holds()) return resolve(true);
      const waiter = { holds, resolve };
      run.waiters.add(waiter);
      if (timeoutMs !== undefined) setTimeout(() => resolve(false), timeoutMs);
    }),
  );
}

async function perform(name, [input], { taskQueue, isLocal }) {
  const call = { name, input: copy(input), taskQueue, isLocal, run: world.runs };
  world.calls.push(call);
  run.historyLength += 6;
  try {
    const outcome = await world.activities[name](call.input, call);
    if (name === 'publish' || outcome.reported) world.reports.push(call.input.report ?? call.input);
    return copy(Array.isArray(outcome) ? outcome : { awakeMs: 0, ...outcome });
  } catch (cause) {
    if (!(cause instanceof sdk.TemporalFailure)) throw cause;
    throw new sdk.ActivityFailure('Activity task failed', name, '1', undefined, undefined, cause);
  }
}

jest.unstable_mockModule('@temporalio/workflow', () => ({
  ...sdk,
  condition,
  sleep: (ms) => condition(() => false, ms),
  scheduleActivity: (...args) => later(perform(...args)),
  scheduleLocalActivity: (type, args) =>
    later(perform(type in world.activities ? type : 'runTool', args, { isLocal: true })),
  proxyLocalActivities: () => ({ workQueue: async () => 'work' }),
  startChild: async (type, { workflowId, args }) =>
    void world.started.push({ id: workflowId, input: copy(args[0]) }),
  getExternalWorkflowHandle: (id) => ({
    async signal(name, payload) {
      if (world.gone.has(id)) throw sdk.ApplicationFailure.create({ message: 'No such workflow' });
      world.sent.push({ id, name, payload: copy(payload) });
    },
  }),
  makeContinueAsNewFunc: () => (input) => (queueMicrotask(() => begin(copy(input))), never()),
  continueAsNew: (input) => (queueMicrotask(() => begin(copy(input))), never()),
  setDefaultSignalHandler: (handler) => {
    run.onSignal = handler;
    if (run.signal) handler(...run.signal);
  },
  setHandler: ({ name }, handler) => void run.handlers.set(name, handler),
  CancellationScope: { current: () => ({ cancelRequested: never() }), nonCancellable: (work) => work() },
  workflowInfo: () => ({
    workflowId: world.id,
    historyLength: run.historyLength,
    typedSearchAttributes: new Map(),
  }),
  setCurrentDetails() {},
  uuid4: randomUUID,
  patched: () => true,
}));

const workflows = await import('../../workflows/index.ts');

beforeEach(() => void jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick', 'queueMicrotask'] }));
afterEach(() => void jest.clearAllTimers());

function begin(input, signal = undefined) {
  run = { signal, waiters: new Set(), handlers: new Map(), historyLength: 0 };
  world.runs++;
  const own = world;
  workflows[world.type](input).then(
    (result) => (own.result = result),
    (error) => (error instanceof sdk.TemporalFailure ? (own.failure = error) : (own.bug = error)),
  );
}

/** Lets the workflow go on until all of it waits. As in the SDK, a condition is checked at once, and then only here. */
async function settle() {
  for (let moved = true; moved;) {
    await new Promise(setImmediate);
    if (world.bug) throw world.bug;
    const due = [...run.waiters].filter(({ holds }) => holds());
    for (const waiter of due) {
      run.waiters.delete(waiter);
      waiter.resolve(true);
    }
    moved = due.length > 0;
  }
}

/** Starts a workflow, in place of any other. `activities` replace those of `ACTIVITIES`. It may start with a signal. */
export async function simulate(type, input, activities = {}, signal = undefined) {
  const logs = { calls: [], reports: [], started: [], sent: [], gone: new Set() };
  world = { type, id: 'one', runs: 0, activities: { ...ACTIVITIES, ...activities }, ...logs };
  const send = (name, payload = {}) =>
    run.handlers.has(name) ? run.handlers.get(name)(copy(payload)) : run.onSignal(name, copy(payload));
  const status = () => copy(run.handlers.get('status')());
  Object.assign(world, {
    settle,
    status,
    /** Delivers a signal, without letting the workflow act on it yet. */
    send,
    signal: (name, payload) => (send(name, payload), settle()),
    answer: (decision, more = {}) =>
      world.signal('approval', { id: status().requests[0].id, decision, ...more }),
    wait: (ms) => (jest.advanceTimersByTime(ms), settle()),
    inputs: (name) => world.calls.filter((call) => call.name === name).map((call) => call.input),
    /** The names of the activities that did work, in order. */
    work: () => world.calls.map(({ name }) => name).filter((name) => name !== 'publish'),
    /** As in the store's log, an event that was reported twice counts once. */
    events(kind) {
      const all = world.reports.flatMap(({ events }) => events).filter(({ type }) => type === kind);
      return [...new Map(all.map((event) => [event.id, event])).values()];
    },
    /** Temporal loses the workflow, and a client starts another from what the store has. */
    async restore(signal = undefined) {
      const { record, snapshot } = world.reports.reduce((last, next) =>
        next.record.counters.revision > last.record.counters.revision ? next : last,
      );
      const position = snapshot ? undefined : world.reports.flatMap(({ steps }) => steps).at(-1);
      const resume = { record, snapshot, position };
      begin(copy({ version: record.version, profile: record.profile, resume }), signal);
      await settle();
    },
  });
  begin(copy(input), signal);
  await settle();
  return world;
}
