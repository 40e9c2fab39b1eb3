import { groupNotLanded } from '../../../src/client/failures.ts';
import { canRetry, canSkip, choiceProblem } from '../../../src/client/unit-choices.ts';
import { UnitLog } from '../../../src/client/unit-log.ts';
import { SKIP_PARKED } from '../../../workflows/protocol/choices.ts';

const move = (id, state, change) => ({ id, state, units: [{ index: 0, name: 'a.js', ...change }] });
const NO_REQUESTS = { requests: [] };

test('news adds up piece by piece, and an event that comes twice counts once', () => {
  const log = new UnitLog();
  log.add({ names: ['a.js'], events: [move('1', 'running')] });
  log.add({ events: [move('2', 'landed'), move('1', 'running')] });
  log.add({ names: ['a.js', 'b.js'], events: [] });
  expect(log.units(NO_REQUESTS).map(({ state }) => state)).toEqual(['landed', 'pending']);
});

test('a parked unit that is skipped keeps its failure, and one that is tried again does not', () => {
  const failure = { command: 'make', stored: 'hash' };
  const after = (state) => {
    const log = new UnitLog();
    log.add({ names: ['a.js'], events: [move('1', 'parked', { failure }), move('2', state)] });
    return log.units(NO_REQUESTS)[0].failure;
  };
  expect([after('skipped'), after('pending')]).toEqual([failure, undefined]);
});

test('what did not land is sorted by why, and only an ended campaign has left units undone', () => {
  const units = [
    { name: 'a', state: 'landed' },
    { name: 'b', state: 'pending' },
    { name: 'c', state: 'pending', session: 'c.unit-3' },
    { name: 'd', state: 'skipped', note: 'A person skipped it.' },
    { name: 'e', state: 'parked', note: 'red' },
  ];
  const sorted = (hasEnded) =>
    groupNotLanded(units, hasEnded).map(({ state, units }) => `${units[0].name} ${state}`);
  expect(sorted(false)).toEqual(['e parked', 'd skipped']);
  expect(sorted(true)).toEqual(['e parked', 'd skipped', 'b not started', 'c unfinished']);
});

test('retry and skip are offered only where the campaign accepts them', () => {
  const states = ['pending', 'running', 'waiting', 'landing', 'landed', 'parked', 'skipped'];
  const where = (can, solo) => states.filter((state) => can({ state, solo }));
  expect(where(canRetry)).toEqual(['landed', 'parked', 'skipped']);
  expect(where(canRetry, true)).toEqual(['parked']);
  expect(where(canSkip)).toEqual(['pending', 'running', 'waiting', 'parked']);

  const isHeldUp = (request) =>
    choiceProblem({ id: 'c', requests: [{ session: 'c', ...request }] }) !== undefined;
  expect([{ kind: 'fault' }, { kind: 'stuck' }].map(isHeldUp)).toEqual([true, true]);
  const harmless = [
    { kind: 'stuck', denial: SKIP_PARKED },
    { kind: 'fault', session: 'c.unit-1' },
    { kind: 'review' },
  ];
  expect(harmless.map(isHeldUp)).toEqual([false, false, false]);
});
