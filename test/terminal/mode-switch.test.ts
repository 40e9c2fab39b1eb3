import { jest } from '@jest/globals';
import { Conversation } from '../../src/conversation/conversation.ts';
import { ModeSwitch } from '../../src/terminal/mode-switch.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A session in `ask` mode, which only notes what it is sent. */
function open(phase, state) {
  const sent = [];
  const conversation = new Conversation({}, {});
  const note = async (...args) => void sent.push(args.at(-1));
  Object.assign(conversation, {
    progress: { phase },
    session: { configure: note, send: note, approve: note },
  });
  const mode = new ModeSwitch(conversation, (work) => void work());
  mode.observe({ mode: 'ask', state });
  return { conversation, mode, sent };
}

test('a session on its way from ask to plan never gets auto', async () => {
  const { mode, sent } = open('working', 'running');
  mode.cycle();
  await jest.advanceTimersByTimeAsync(300);
  mode.cycle();
  await jest.runAllTimersAsync();
  expect([sent, mode.modes]).toEqual([[{ mode: 'plan' }], { now: 'ask', next: 'plan' }]);
  mode.observe({ mode: 'plan', state: 'running' });
  mode.observe({ mode: 'auto', state: 'running' });
  expect(mode.modes).toEqual({ now: 'auto' });
});

test('an answer does not overtake a switch', async () => {
  const { conversation, mode, sent } = open('working', 'waiting');
  mode.cycle();
  await conversation.answer({ id: 'q' }, { decision: 'allow' });
  expect(sent).toEqual([{ mode: 'auto' }, { request: 'q' }]);
});

test('an ended session is not woken for a mode, and gets it once, with the next message', async () => {
  const { conversation, mode, sent } = open('ended', 'done');
  mode.cycle();
  await jest.runAllTimersAsync();
  expect([sent, mode.modes]).toEqual([[], { now: 'auto' }]);
  conversation.attach('output');
  await conversation.say('More');
  await conversation.say('And more');
  expect(sent).toEqual([{ mode: 'auto', attachment: 'output' }, {}]);
});
