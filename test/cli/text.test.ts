import fc from 'fast-check';
import { Output } from '../../src/cli/output.ts';
import { Printer } from '../../src/cli/printer.ts';
import { parseAnswer } from '../../src/cli/prompt.ts';
import { belay, bold, red, render, renderJson } from '../../src/cli/text.ts';
import { requestView } from '../../src/cli/views/request.ts';
import { doingView, endingView } from '../../src/cli/views/status.ts';

const request = { id: 'q7mx', session: 's', kind: 'tool', summary: 'bash: ls', detail: 'ls', openedAt: '' };
const HIDDEN = /(?!\n)[\p{Cc}\u202A-\u202E\u2066-\u2069]/u;

function screen({ isTTY = false, env = {}, columns } = {}) {
  const written = [];
  const output = new Output({ isTTY, columns, write: (text) => written.push(text) }, env);
  return { output, text: () => written.join('') };
}

function printed(events, where) {
  const { output, text } = screen(where);
  const printer = new Printer(output, { streaming: true });
  for (const event of events) printer.print(event);
  return text();
}

test('escape codes and direction overrides are spelled out, inside a style too', () => {
  expect(render(['a\x1b[2K\r', red('\u202Eb\x9b')], { colour: true })).toBe(
    'a\\u{1b}[2K\\u{d}\x1b[31m\\u{202e}b\\u{9b}\x1b[0m',
  );
});

test('JSON hides nothing from a terminal, and parses to the same value', () => {
  const texts = fc.string({ unit: fc.constantFrom(...'a"\\\n\x1b\x7f\x9b\u202E\u2028\u{E0041}😀') });
  const property = fc.property(texts, (text) => {
    const json = renderJson({ text }, 2);
    expect(json).not.toMatch(HIDDEN);
    expect(JSON.parse(json)).toEqual({ text });
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['a terminal', { isTTY: true }, '\x1b[1mx\x1b[0m\n'],
  ['a terminal with NO_COLOR', { isTTY: true, env: { NO_COLOR: '1' } }, 'x\n'],
  ['a pipe', {}, 'x\n'],
])('colour suits %s', (_, where, expected) => {
  const { output, text } = screen(where);
  output.print(bold('x'));
  expect(text()).toBe(expected);
});

test('a suggested command is safe to paste', () => {
  expect(render(belay('merge', "a;b$(c)'d"))).toBe(`belay merge 'a;b$(c)'\\''d'`);
});

test("no line of a request's detail can pass for Belay's own, and a clipped one says where the rest is", () => {
  const view = render(requestView('s', { ...request, detail: 'ls\n✓ Allowed\n\x1b[1A', whole: 'hash' }));
  expect(view.split('\n').slice(1)).toEqual([
    '  │ ls',
    '  │ ✓ Allowed',
    '  │ \\u{1b}[1A',
    '  This is clipped. See all of it: belay show s q7mx',
  ]);
});

test('a reply is shown once, whole and wrapped, however much of it was streamed', () => {
  const text = 'One.\n\n✓ Two  three fourteen five abcdefghijklmnop six.\n';
  const wrapped = '  One.\n\n  ✓ Two  three\n  fourteen five\n  abcdefghijklmn\n  op six.\n';
  const property = fc.property(fc.nat(text.length), fc.nat(text.length), (a, b) => {
    const parts = [text.slice(0, Math.min(a, b)), text.slice(Math.min(a, b), Math.max(a, b))];
    const deltas = parts.map((part) => ({ type: 'delta', attempt: '1', kind: 'text', text: part }));
    expect(
      printed([...deltas, { type: 'reply', attempt: '1', text }], { isTTY: true, columns: 16 }).replaceAll(
        / +$/gm,
        '',
      ),
    ).toBe(wrapped);
  });
  fc.assert(property, { seed: 1 });
});

test('a long line of a request wraps inside the margin, and unlike a new line', () => {
  const view = requestView('s', { ...request, detail: 'echo 12345678901 ✓ Allowed\nls' });
  expect(render(view, { columns: 21 }).split('\n').slice(1)).toEqual([
    '  │ echo 12345678901 ',
    '    ✓ Allowed',
    '  │ ls',
  ]);
});

test('a reply that broke off is marked before the next attempt', () => {
  const delta = (attempt, text) => ({ type: 'delta', attempt, kind: 'text', text });
  expect(
    printed([delta('1', 'Half a'), delta('2', 'Whole'), { type: 'reply', attempt: '2', text: 'Whole' }]),
  ).toBe('  Half\n· That reply broke off\n  Whole\n');
});

test('a back-off says when the next try is', () => {
  const until = new Date(new Date().setHours(14, 5)).toISOString();
  expect(doingView({ doing: 'rate limited', until })).toBe('rate limited, next try 14:05');
});

test.each([
  [' Y ', { decision: 'allow' }],
  ['no, use pnpm', { decision: 'deny', message: 'use pnpm' }],
  ['a', { decision: 'allow', remember: true }],
  ['a different way, please', undefined],
  ['you must not', undefined],
  ['', undefined],
])('typing %j at a request answers %j', (line, answer) => {
  expect(parseAnswer({ ...request, remember: ['bash(ls *)'] }, line)).toEqual(answer);
});

test('a number picks one of the options of a question', () => {
  const question = { ...request, kind: 'question', options: ['red', 'blue'] };
  expect(['2', '7', 'no'].map((line) => parseAnswer(question, line).message)).toEqual(['blue', '7', 'no']);
});

test.each([
  ['/home/ada/app', true],
  ['https://git.example.com/team/app.git', false],
])('finished work in %s is offered for `belay merge` only if that can work', (repo, isOffered) => {
  const status = {
    id: 's',
    state: 'done',
    repo,
    steps: 1,
    minutes: 0,
    spent: { usd: 0, tokens: 0 },
    plan: [],
  };
  const text = render(endingView({ ...status, requests: [] }, { files: 1, insertions: 1, deletions: 0 }));
  expect([text.includes('belay merge s'), text.includes('belay pr s')]).toEqual([isOffered, true]);
});
