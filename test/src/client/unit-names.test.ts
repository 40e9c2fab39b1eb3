import { compose } from '../../../activities/session/notifications/message.ts';
import { render } from '../../../src/cli/text.ts';
import { commandTitle } from '../../../src/cli/views/command-words.ts';
import { requestView } from '../../../src/cli/views/request.ts';
import { nameSession } from '../../../workflows/protocol/names.ts';

const asker = { session: 'to-esm.unit-13', unit: 'src/a.js' };
const request = { ...asker, id: 'q7mx.13', kind: 'tool', summary: 'bash: make', detail: '' };

test('a unit is named by its file in requests and running commands', () => {
  expect(render(requestView('to-esm', request))).toBe('? src/a.js: bash: make  (tool request q7mx.13)');
  expect(commandTitle({ ...asker, title: 'bash: make' }, 'to-esm')).toBe('src/a.js · bash: make');
});

test("a notification names the unit, and its command has the session's id", () => {
  const notice = { type: 'request', session: { id: asker.session }, spent: { usd: 1, tokens: 2 }, request };
  expect(compose(notice, 'https://belay.example')).toMatchObject({
    title: 'src/a.js in to-esm needs you',
    command: 'belay approve to-esm.unit-13 q7mx.13',
  });
});

test("a unit's subagent goes by the unit, and any other session by its id", () => {
  expect(nameSession({ ...asker, session: 'v1.unit-2.unit-13.sub-1' })).toBe('src/a.js in v1.unit-2');
  expect(nameSession({ session: 'fix.sub-1' })).toBe('fix.sub-1');
});
