import { launchOf, positionOf } from '../../../workflows/protocol/session.ts';
import { calls, launch, model, needsApproval, RED, spending } from '../activities.ts';
import { simulate } from '../simulator.ts';

const PASSED = { kind: 'passed' };
const MISSING = { ...RED, how: 'exited with status 127', couldNotStart: true };

/** A session's spec is named after its verify, so that an activity can tell which command it runs. */
function activitiesFor(profile, more) {
  const reconfigure = ({ wanted: { mode, ...wanted } }) => {
    if (mode) profile = { ...profile, chosenMode: mode };
    const changes = Object.entries(wanted)
      .filter(([name, value]) => value !== (profile[name] ?? ''))
      .map(([name, value]) => ({ name, from: profile[name], to: value || undefined }));
    profile = { ...profile, ...Object.fromEntries(changes.map(({ name, to }) => [name, to])) };
    return { kind: 'changed', profile: { ...profile, spec: profile.verify ?? 'none' }, changes, notes: [] };
  };
  const verify = ({ session }) => ({ wrong: RED, missing: MISSING })[session.spec] ?? PASSED;
  return { reconfigure, verify, storeAnswer: () => ({ stored: 'answer' }), ...more };
}

function start(settings, more = {}) {
  const input = launch({ verifyRetries: 0, spec: settings.verify ?? 'none', ...settings });
  return simulate('session', input, activitiesFor(input.profile, more));
}

/** As the client does for an ended session: a new workflow from the last step, whose first news is the signal. */
async function wake(ended, wanted, more = {}) {
  const { record } = ended.reports.at(-1);
  const last = ended.reports.flatMap(({ steps }) => steps).at(-1);
  const input = launchOf(record.profile, { record, position: last && positionOf(last) });
  const prepare = ({ from }) => ({ kind: 'ready', base: 'base', checkpoint: from?.checkpoint ?? 'start' });
  return simulate('session', input, activitiesFor(record.profile, { prepare, ...more }), [
    'configure',
    wanted,
  ]);
}

/** Work that goes on until it is halted, while `isSlow` holds for it. */
function slow(name, isSlow) {
  let halt;
  return {
    [name]: (input) => (isSlow(input) ? new Promise((resolve) => (halt = resolve)) : PASSED),
    halt: () => (halt({ kind: 'halted' }), {}),
  };
}

const verified = (world) => world.inputs('verify').map(({ session }) => session.spec);
const told = (world) =>
  world
    .inputs('callModel')
    .at(-1)
    .additions.map(({ text }) => text)
    .join('\n');
const warnings = (world) => world.events('note').map(({ text }) => text);

test('a session that is stuck on a wrong verify goes on under the new one, and the model is told', async () => {
  const world = await start({ verify: 'wrong' });
  expect(world.status().requests).toMatchObject([{ kind: 'stuck' }]);
  await world.signal('configure', { verify: 'right', by: 'ann' });
  expect(world.result).toMatchObject({ state: 'done', requests: [], proof: { verify: 'right' } });
  expect(told(world)).toContain('Belay now runs `right`');
  expect(world.events('configured')).toMatchObject([
    { by: 'ann', changes: [{ name: 'verify', from: 'wrong', to: 'right' }] },
  ]);
});

test('a setting that stays as it was leaves a stuck session at its request', async () => {
  const world = await start({ verify: 'wrong' });
  const { requests } = world.status();
  await world.signal('configure', { verify: 'wrong' });
  expect([world.status().requests, world.events('configured')]).toEqual([requests, []]);
});

test.each([true, false])('a long wrong verify is ended at once (before any work: %s)', async (isBase) => {
  const isSlow = ({ session, baseline }) => session.spec === 'slow' && baseline === isBase;
  const world = await start({ verify: 'slow' }, slow('verify', isSlow));
  await world.signal('configure', { verify: 'right' });
  expect(world.result).toMatchObject({ state: 'done', steps: 1, proof: { verify: 'right' } });
  expect(verified(world)).toEqual(isBase ? ['slow', 'right', 'right'] : ['slow', 'slow', 'right']);
  expect(new Set(world.inputs('verify').map(({ key }) => key)).size).toBe(3);
});

test('work that waits for its review is checked again, and then reviewed with the new proof', async () => {
  const world = await start({ verify: 'old', review: true });
  const [first] = world.status().requests;
  await world.signal('configure', { verify: 'right' });
  const { requests, proof, steps } = world.status();
  expect([requests.length, requests[0].id === first.id, proof.verify, steps]).toEqual([1, false, 'right', 1]);
});

test('a session that waits for an approval takes a new setup in, keeps its request, and sets up before its next step', async () => {
  const world = await start({}, { callModel: model(calls('bash')), runTool: needsApproval() });
  const { requests } = world.status();
  await world.signal('configure', { setup: 'make' });
  expect([world.events('configured').length, world.status().requests]).toEqual([1, requests]);
  await world.answer('allow');
  expect(world.work().slice(3, 8)).toEqual(['reconfigure', 'runTool', 'checkpoint', 'setup', 'callModel']);
});

test('new settings get through a pause and a back-off, and only a new model ends the back-off', async () => {
  const limited = { kind: 'fault', fault: { class: 'rate-limit', message: '', retryAfterMs: 3_600_000 } };
  const world = await start({}, { callModel: () => ({ head: 'head', spending: spending(), ...limited }) });
  await world.signal('pause');
  await world.signal('configure', { verify: 'right' });
  expect(world.status()).toMatchObject({ state: 'paused', doing: 'rate limited' });
  await world.signal('configure', { model: 'other' });
  const { state, doing, model } = world.status();
  expect([state, doing, model, world.inputs('callModel').length]).toEqual(['paused', undefined, 'other', 1]);
});

test('a session whose verify could not start goes on with one that can', async () => {
  const failed = await start({ verify: 'missing' });
  expect(failed.failure.message).toContain('belay set one --verify');
  expect((await wake(failed, { verify: 'right' })).result).toMatchObject({ state: 'done', steps: 1 });
});

test('a done session is checked again with no model call, and is not judged or reviewed twice', async () => {
  const done = await start({ verify: 'old' });
  Object.assign(done.reports.at(-1).record.profile, { judge: true, review: true });
  const world = await wake(done, { verify: 'right' });
  expect(world.result).toMatchObject({ state: 'done', result: 'Done.', proof: { verify: 'right' } });
  expect([verified(world), world.inputs('callModel')]).toEqual([['right'], []]);
  const { additions } = world.reports.flatMap(({ steps }) => steps).at(-1);
  expect(additions.map(({ kind }) => kind)).toEqual(['note', 'finished']);
});

test('a done session that fails its new verify loses its proof, and goes back to the model', async () => {
  const world = await wake(await start({ verify: 'old' }), { verify: 'wrong' });
  expect(world.reports.filter(({ record }) => record.ref.spec === 'wrong' && record.status.proof)).toEqual(
    [],
  );
  expect(world.inputs('callModel')[0].additions).toMatchObject([
    { text: expect.stringContaining('changed the verify command') },
    { text: expect.stringContaining('`wrong` exited with status 1') },
  ]);
});

test('a done session whose verify is removed claims none', async () => {
  const { result } = await wake(await start({ verify: 'old' }), { verify: '' });
  expect([result.state, result.proof.verify]).toEqual(['done', undefined]);
});

test('an ended session that only gets another model stays as it ended', async () => {
  const world = await wake(await start({ verify: 'old' }), { model: 'other' });
  expect(world.result).toMatchObject({
    state: 'done',
    result: 'Done.',
    model: 'other',
    proof: { verify: 'old' },
  });
  expect(world.work()).toEqual(['reconfigure', 'release']);
});

test('a stopped session takes a new verify in, and stays stopped', async () => {
  const stopped = await start({ verify: 'wrong' });
  await stopped.answer('deny');
  const world = await wake(stopped, { verify: 'right' });
  expect([world.result.state, world.work()]).toEqual(['stopped', ['reconfigure', 'release']]);
});

test('a new mode holds from the next call on, and leaves an open request to a person', async () => {
  const world = await start({ mode: 'ask' }, { callModel: model(calls('bash')), runTool: needsApproval() });
  const { requests } = world.status();
  await world.signal('configure', { mode: 'auto', by: 'ann' });
  expect(world.status()).toMatchObject({ mode: 'auto', requests });
  await world.signal('configure', { mode: 'plan' });
  await world.answer('allow');
  expect(world.inputs('runTool').map(({ mode }) => mode)).toEqual(['ask', 'plan']);
  expect(world.events('configured')[0]).toMatchObject({
    by: 'ann',
    changes: [{ name: 'mode', from: 'ask', to: 'auto' }],
  });
});

test('of the modes chosen during a model call, only the last takes effect, before any tool runs', async () => {
  let finish;
  const replies = model(calls('bash'));
  const callModel = (input) =>
    input.step > 1 ? replies(input) : new Promise((resolve) => (finish = () => resolve(replies(input))));
  const world = await start({ mode: 'auto' }, { callModel, runTool: needsApproval() });
  await world.signal('configure', { mode: 'plan', nonce: 'a' });
  await world.signal('configure', { mode: 'ask', nonce: 'b' });
  finish();
  await world.signal('resume');
  expect([warnings(world), world.events('configured').length]).toEqual([[], 1]);
  expect(world.inputs('runTool')).toMatchObject([{ mode: 'ask' }]);
});

test('a mode that a person has chosen outlasts the end of the session, and a rewind', async () => {
  const done = await start({ mode: 'auto' });
  const switched = await wake(done, { mode: 'ask' });
  expect([switched.result.mode, switched.work()]).toEqual(['ask', ['reconfigure', 'release']]);

  const { record } = switched.reports.at(-1);
  const position = positionOf(done.reports.flatMap(({ steps }) => steps).at(-1));
  const rewind = () => ({ kind: 'rewound', position: { ...position } });
  const input = launchOf(record.profile, { record, position: { ...position } });
  const world = await simulate('session', input, { rewind }, ['rewind', { step: 1, message: 'Again' }]);
  expect(world.inputs('callModel')).toMatchObject([{ mode: 'ask' }]);
});

test('a rewind to before a plan was approved plans again, also if a person chose that mode', async () => {
  const done = await start({ mode: 'auto' });
  const { record } = done.reports.at(-1);
  const position = positionOf(done.reports.flatMap(({ steps }) => steps).at(-1));
  const rewind = () => ({ kind: 'rewound', position: { ...position, mode: 'plan' } });
  const input = launchOf({ ...record.profile, chosenMode: 'plan' }, { record, position });
  const world = await simulate('session', input, { rewind }, ['rewind', { step: 1, message: 'Again' }]);
  expect(world.inputs('callModel')[0]).toMatchObject({ mode: 'plan' });
});

test('a mode holds though the model that came with it is declined', async () => {
  const { profile } = launch({ mode: 'ask' });
  const reconfigure = ({ wanted }) =>
    wanted.model
      ? { kind: 'declined', reason: 'no such model' }
      : { kind: 'changed', profile: { ...profile, chosenMode: wanted.mode }, changes: [], notes: [] };
  const world = await start(
    { mode: 'ask' },
    { callModel: model(calls('bash')), runTool: needsApproval(), reconfigure },
  );
  await world.signal('message', { text: 'Wait', model: 'none', mode: 'plan' });
  expect(world.status().mode).toBe('plan');
});

test.each([
  [{}, { parallel: 2, finalVerify: 'x' }, 'only a campaign has --final-verify and --parallel'],
  [{}, {}, 'it names none of'],
  [{}, { verify: 'x', sandbox: 'off' }, 'it is malformed'],
  [{ kind: 'unit' }, { verify: 'x' }, 'set those of the campaign'],
  [{ kind: 'subagent' }, { model: 'x' }, 'set those of the parent'],
])('a session %j refuses %j, and says why', async (profile, wanted, reason) => {
  const world = await start(profile, { callModel: model(calls('bash')), runTool: needsApproval() });
  await world.signal('configure', wanted);
  expect([warnings(world), world.inputs('reconfigure')]).toEqual([[expect.stringContaining(reason)], []]);
});
