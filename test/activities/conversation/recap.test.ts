import { render, renderTail } from '../../../activities/store/transcript/render.ts';
import { listSteps } from '../../../activities/tools/session/undo.ts';

const use = (id, path) => ({ type: 'tool_use', id, name: 'read', input: { path } });
const result = (id, text, more = {}) => ({
  type: 'tool_result',
  tool_use_id: id,
  content: [{ type: 'text', text }],
  ...more,
});
const step = (calls, results) => [
  { role: 'assistant', content: calls },
  { role: 'user', content: results },
];

test('each result is labelled with its call, even if a server uses the same ids again', () => {
  const messages = [
    ...step([use('0', 'a'), use('1', 'b')], [result('0', 'A'), result('1', 'Gone', { is_error: true })]),
    ...step([use('0', 'c')], [result('0', 'C')]),
  ];
  expect(render(messages, 100).filter((piece) => !piece.startsWith('[call]'))).toEqual([
    '[result of read {"path":"a"}] A',
    '[error of read {"path":"b"}] Gone',
    '[result of read {"path":"c"}] C',
  ]);
});

test('a result keeps its label when the tail cuts its call off', () => {
  const later = Array.from({ length: 39 }, () => ({ role: 'user', content: [] }));
  const messages = step([use('0', 'a')], [result('0', 'A')]);
  expect([renderTail(messages, 40), renderTail([...messages, ...later], 1000)]).toEqual(
    Array(2).fill('[result of read {"path":"a"}] A'),
  );
});

test('the steps to go back to are the start and the latest that changed files', () => {
  const steps = Array.from({ length: 100 }, (_, step) => ({
    step,
    summary: `edit ${step}`,
    checkpoint: step >> 1,
  }));
  const lines = listSteps(steps).split('\n');
  expect([lines.length, ...lines.slice(0, 3), lines.at(-1)]).toEqual([
    16,
    '0: edit 0',
    '(35 more)',
    '72: edit 72',
    '98: edit 98',
  ]);
});
