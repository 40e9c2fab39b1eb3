import { ANSWER, calls, launch, spending } from '../activities.ts';
import { simulate } from '../simulator.ts';

const MINUTE = 60_000;
const OUTAGE = { kind: 'fault', fault: { class: 'outage', message: 'Overloaded' } };
const REFUSAL = { kind: 'flawed', flaw: 'refusal', reason: 'Malware.' };
const reply = (outcome) => ({ head: 'head', spending: spending(), ...outcome });
const notes = (world) => world.events('note').map(({ text }) => text);

async function pass(world, minutes) {
  for (let seconds = 0; seconds < minutes * 60; seconds += 5) await world.wait(5000);
}

test('an overload is waited out for a minute, then the fallback stands in for half an hour', async () => {
  let isDown = true;
  const callModel = ({ fallback }) => reply(fallback ? calls('sleep') : isDown ? OUTAGE : ANSWER);
  const runTool = () => ({
    kind: 'result',
    stored: 'r',
    preview: '',
    effect: { kind: 'sleep', seconds: 600 },
  });
  const world = await simulate('session', launch({ fallbackModel: 'spare' }), { callModel, runTool });
  await pass(world, 0.25);
  expect(world.status().model).toBe('m');
  await pass(world, 1);
  expect(world.status().model).toBe('spare');

  isDown = false;
  for (let naps = 0; naps < 3; naps++) await world.wait(10 * MINUTE);
  expect(world.result).toMatchObject({ state: 'done', model: 'm' });
  expect(notes(world)).toEqual([
    expect.stringMatching(/spare stands in for 30 min\. Overloaded/),
    'Trying m again.',
  ]);
});

test('a fallback that refuses too is told once, and then a person is asked', async () => {
  const world = await simulate('session', launch({ fallbackModel: 'spare' }), {
    callModel: () => reply(REFUSAL),
  });
  expect(world.inputs('callModel').map(({ fallback }) => fallback)).toEqual([undefined, true, true]);
  expect(world.status().requests).toMatchObject([
    { kind: 'fault', detail: expect.stringContaining('Malware.') },
  ]);
});

test('a message that names a model ends a back-off, and the next call has the new spec', async () => {
  const limited = { kind: 'fault', fault: { class: 'rate-limit', message: '', retryAfterMs: 60 * MINUTE } };
  const world = await simulate('session', launch(), {
    callModel: ({ session }) => reply(session.spec === 'new' ? ANSWER : limited),
    reconfigure: ({ wanted: { model } }) => ({
      kind: 'changed',
      profile: launch({ spec: 'new', model }).profile,
      changes: [{ name: 'model', from: 'm', to: model }],
      notes: [],
    }),
  });
  await world.signal('message', { text: 'Go on.', model: 'other' });
  expect(world.result).toMatchObject({ state: 'done', model: 'other' });
});

test('a model that the worker cannot describe is declined aloud, and the message still counts', async () => {
  const world = await simulate('session', launch(), {
    callModel: ({ additions }) => reply(additions.length > 0 ? ANSWER : OUTAGE),
    reconfigure: () => ({ kind: 'declined', reason: 'It has no URL.' }),
  });
  await world.signal('message', { text: 'Go on.', model: 'other' });
  expect([world.result.model, notes(world)]).toEqual(['m', ['Ignored a configure signal: It has no URL.']]);
});
