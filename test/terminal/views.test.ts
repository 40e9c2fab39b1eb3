import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { bold, cyan, render } from '../../src/cli/text.ts';
import { meaningOfWords } from '../../src/conversation/choices.ts';
import { COMMANDS, findCommand, parseBudget } from '../../src/conversation/commands.ts';
import { NO_PROGRESS, advance } from '../../src/conversation/progress.ts';
import { press } from '../../src/terminal/composer.ts';
import { frameOf } from '../../src/terminal/frame.ts';
import { NO_INPUT, textOf } from '../../src/terminal/input.ts';
import { rowsOf, widthOf } from '../../src/terminal/rows.ts';
import { entryOf, proseView } from '../../src/terminal/views/entry.ts';
import { inputRows } from '../../src/terminal/views/input.ts';

const TIME = '2026-01-01T00:00:00.000Z';
const SCREEN = { columns: 80, rows: 24, colour: false };
const STATUS = {
  id: 's',
  state: 'running',
  spent: { usd: 1.5, tokens: 9 },
  budget: { usd: 20 },
  steps: 3,
  mode: 'ask',
  model: 'm',
  context: { tokens: 40, limit: 100 },
};
const REQUEST = {
  id: 'q1',
  session: 's',
  kind: 'tool',
  summary: 'bash: rm x',
  detail: 'rm x',
  remember: ['bash(rm x)'],
};
const started = { type: 'started', task: 'Do it' };
const delta = (attempt, text) => ({ type: 'delta', attempt, kind: 'text', text });

/** The transcript and the frame that these events leave on the screen. */
function show(events, scene = {}, screen = SCREEN) {
  let progress = NO_PROGRESS;
  const transcript = [];
  for (const body of events) {
    const event = { id: 'e', time: TIME, session: 's', ...body };
    transcript.push(...rowsOf(entryOf(event, progress, 'me')?.(screen.columns), screen));
    progress = advance(progress, event);
  }
  const quiet = { status: STATUS, units: [], input: NO_INPUT, menu: [], now: Date.parse(TIME) };
  const frame = frameOf({ ...quiet, progress, request: progress.requests[0], ...scene }, screen);
  return { transcript: transcript.join('\n'), frame, live: [...frame.above, ...frame.below].join('\n') };
}

/** Presses keys, of which a quoted one is text. */
function type(keys, request, isCommandRunning = false) {
  let composer = { input: NO_INPUT, selected: 0 };
  const intents = keys.flatMap((name) => {
    const key = name.startsWith('"') ? { name: 'typed', text: name.slice(1, -1) } : { name };
    const [next, intent] = press(composer, key, {
      sources: { commands: COMMANDS, findPaths: () => [] },
      request,
      isCommandRunning,
    });
    composer = next;
    return intent ?? [];
  });
  return { text: textOf(composer.input), intents };
}

describe('the screen', () => {
  test('a stream that is retried replaces its partial text', () => {
    const { live, transcript } = show([
      started,
      delta('a', 'First try'),
      delta('b', 'Second'),
      delta('b', ' try'),
    ]);
    expect(live).toContain('Second try');
    expect(live + transcript).not.toContain('First');
  });

  test('a reply moves to the transcript once it is whole', () => {
    const { live, transcript } = show([
      started,
      delta('a', 'Hel'),
      { type: 'reply', attempt: 'a', text: 'Hello', thinking: '' },
    ]);
    expect(transcript).toBe('\n> Do it\n\n  Hello');
    expect(live).not.toContain('Hel');
  });

  test("a command's output is shown, and a file's text is not", () => {
    const ran = (call, ...between) => [
      { type: 'tool-started', call, summary: call },
      ...between,
      { type: 'tool-ended', call, summary: call, text: `text of ${call}` },
    ];
    const { transcript } = show([
      ...ran('read'),
      ...ran('bash', { type: 'output', call: 'bash', text: 'x' }),
    ]);
    expect(transcript).toBe('● read\n● bash\n  │ text of bash');
  });

  test('a continued session does not repeat its first task, and a colleague is named', () => {
    const ended = { type: 'ended', state: 'done', result: '' };
    const { transcript } = show([started, ended, started, { type: 'message', text: 'More', by: 'ann' }]);
    expect(transcript).toBe('\n> Do it\n\n✓ Done\n\n> ann: More');
  });

  test('commands that crowd the screen lose lines first, and are then counted', () => {
    const command = {
      session: 's',
      title: 'bash: make',
      runningSeconds: 90,
      silentSeconds: 40,
      lastLines: [...'abcdef'],
    };
    const live = (count) => {
      const running = Array.from({ length: count }, (_, call) => ({ ...command, call }));
      return show([started], { running }, { ...SCREEN, rows: 24 }).live;
    };
    expect(live(4).match(/bash: make\n {2}│ e\n {2}│ f\n {2}└ running for 1m, silent for 40s/g)).toHaveLength(
      4,
    );
    expect(live(20)).toContain('… and 12 more commands');
  });

  test('the meters show spend and context, and an unknown price is never $0', () => {
    expect(show([started]).live).toContain('$1.50 of $20.00 · context ━━─── 40%');
    expect(show([started], { status: { ...STATUS, spent: { usd: null, tokens: 9 } } }).live).toContain(
      '  9 tokens · ',
    );
  });

  test('the footer always shows the mode, and a switch that the session has yet to make', () => {
    const footer = (events, scene, columns = 80) =>
      show(events, scene, { ...SCREEN, columns }).frame.below[0];
    expect(footer([], { status: undefined, modes: { now: 'ask' } })).toMatch(
      /^ {2}ask mode +shift-tab switches/,
    );
    expect(footer([started], { modes: { now: 'ask', next: 'plan' } })).toMatch(
      /^ {2}ask → plan mode .* esc interrupts$/,
    );
    expect(footer([started], { modes: { now: 'auto' } }, 20)).toContain('auto mode');
  });

  test('a request that does not fit is sent to the transcript, not cut', () => {
    const asked = (detail) => show([started, { type: 'request', request: { ...REQUEST, detail } }]);
    expect(asked('rm x').frame.overflows).toBe(false);
    expect(asked('rm x').live).toContain('1 Approve   2 Deny   3 Always allow bash(rm x)');
    expect(asked(`rm x${'\n'.repeat(30)}ls`).frame.overflows).toBe(true);
  });

  test('a campaign shows its progress, its time left and the units that need a look first', () => {
    const units = Array.from({ length: 40 }, (_, at) => ({
      name: `unit-${at}`,
      state: at < 30 ? 'landed' : 'pending',
    }));
    units[39] = { name: 'unit-39', state: 'parked', note: 'verify fails' };
    const status = {
      ...STATUS,
      secondsLeft: 300,
      units: { total: 40, landed: 30, running: 0, parked: 1, skipped: 0 },
    };
    const { live } = show([started], { status, units });
    expect(live).toMatch(
      /█{15}░{5} 30 of 40 landed, 1 parked · about 5m left\n {2}parked +unit-39 +verify fails\n/,
    );
    expect(live).toMatch(/… and \d+ more/);
  });

  test('whatever is written, a frame fits the screen and carries no escape code but colours', () => {
    const pieces = [
      'word ',
      '日本語',
      '👨‍👩‍👧',
      'é',
      '\n',
      '\t',
      '\r',
      '\x1b[2J',
      '\u202e',
      '**',
      '`',
      '- ',
      '> ',
      '|a|\n|-|\n',
      'x'.repeat(90),
    ];
    const text = fc
      .array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' })
      .map((parts) => parts.join(''));
    const size = fc.record({
      columns: fc.integer({ min: 20, max: 120 }),
      rows: fc.integer({ min: 8, max: 40 }),
    });
    const fits = fc.property(text, size, fc.boolean(), (text, size, isAsking) => {
      const events = [
        started,
        delta('a', text),
        { type: 'plan', items: [{ text, status: 'active' }] },
        { type: 'tool-started', call: 'c', summary: text },
        ...(isAsking ? [{ type: 'request', request: { ...REQUEST, detail: text } }] : []),
      ];
      const running = [
        {
          session: 'child',
          call: 'd',
          title: text,
          runningSeconds: 9,
          silentSeconds: 5,
          lastLines: text.split('\n'),
        },
      ];
      const { frame } = show(
        events,
        { input: { ...NO_INPUT, before: text }, running, ownCommand: { text, output: text, startedAt: 0 } },
        { ...size, colour: true },
      );
      const rows = [...frame.above, ...frame.input.rows, ...frame.below];
      expect(rows.length + 2).toBeLessThan(size.rows);
      expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(size.columns);
      expect(Math.max(...frame.input.rows.map(widthOf), frame.input.cursor.x + 1)).toBeLessThanOrEqual(
        size.columns - 6,
      );
      // eslint-disable-next-line no-control-regex
      expect(rows.join('').replace(/\x1b\[\d+m/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
    });
    fc.assert(fits, { seed: 1, numRuns: 100 });
  });

  test('a wrapped line keeps its margin and its styles', () => {
    const rows = rowsOf(['  │ ', bold(cyan('日本語 日本語 日本語'))], { columns: 18, colour: true });
    expect(rows.map(stripVTControlCharacters)).toEqual(['  │ 日本語 日本語 ', '    日本語']);
    expect(rows[1]).toBe('    \x1b[1m\x1b[36m日本語\x1b[0m');
  });
});

describe('Markdown', () => {
  const prose = (text, columns = 40) => render(proseView(text, columns)).replace(/^ {2}/gm, '');

  test.each([
    ['# Title\r\n\r\nSome **bold** `a<b>` & \\*c', 'Title\n\nSome bold a<b> & *c'],
    ['3. one\n   - [x] two\n4. three', '3. one\n   • [x] two\n4. three'],
    ['```js\nunfinished(', '  unfinished('],
    ['[docs](https://a.example)', 'docs (https://a.example)'],
    ['[hidden]: https://a.example\n\n<!-- note -->', '[hidden]: https://a.example\n\n<!-- note -->'],
    ['| a | 名前 |\n|-|-|\n| one | x |', 'a    名前\n───  ────\none  x'],
    [`| a | b |\n|-|-|\n| ${'x'.repeat(40)} | y |`, `• a: ${'x'.repeat(40)}\n  b: y`],
  ])('%j is laid out with nothing lost', (source, shown) => expect(prose(source)).toBe(shown));

  test('text that is too deep or too long to parse is shown as it is', () => {
    for (const text of [`${'> '.repeat(20_000)}x`, `${'*a '.repeat(20_000)}x`])
      expect(prose(text)).toBe(text);
  });
});

describe('keys', () => {
  test.each([
    [['"a👨‍👩‍👧b"', 'left', 'backspace'], 'ab'],
    [['"one two"', 'ctrl+w', 'home', 'delete'], 'ne '],
    [['"one\\"', 'return', '"two"', 'alt+return', '"x"', 'up', '"!"', 'ctrl+k'], 'one\nt!\nx'],
    [['"first"', 'return', '"draft"', 'up'], 'first'],
    [['"first"', 'return', '"draft"', 'up', 'down'], 'draft'],
    [['"oops"', 'ctrl+c', 'up'], 'oops'],
    [['"/re"', 'down', 'tab'], '/resume '],
  ])('%j leaves %j', (keys, text) => expect(type(keys).text).toBe(text));

  test('only a digit in an empty input answers a request', () => {
    expect(type(['"3"'], REQUEST).intents).toMatchObject([{ choice: { decision: 'allow', remember: true } }]);
    expect(type(['return', '"y"', '"1"'], REQUEST)).toEqual({ text: 'y1', intents: [] });
    expect(type(['"1"'])).toEqual({ text: '1', intents: [] });
  });

  test('a line that begins with ! is run, and Esc or Ctrl-C ends that before it reaches the session', () => {
    expect(type(['"!ls"', 'return', '" !ls"', 'return']).intents.map(({ kind }) => kind)).toEqual([
      'run',
      'submit',
    ]);
    expect(type(['"draft"', 'escape', 'ctrl+c'], undefined, true)).toEqual({
      text: 'draft',
      intents: [{ kind: 'end-command' }, { kind: 'end-command' }],
    });
  });

  test('words never approve an action', () => {
    for (const kind of ['tool', 'plan', 'review']) expect(meaningOfWords({ kind }).decision).toBe('deny');
  });

  test('the cursor counts cells, and stays in sight in a long input', () => {
    expect(inputRows({ before: '日本 語', after: 'x' }, 6, 3)).toEqual({
      rows: ['日本', '語x'],
      cursor: { x: 2, y: 1 },
    });
    const long = { before: `${'a\n'.repeat(50_000)}here`, after: '\nb'.repeat(50_000) };
    expect(inputRows(long, 10, 3)).toEqual({ rows: ['a', 'here', 'b'], cursor: { x: 4, y: 1 } });
  });
});

describe('commands', () => {
  test('a path is a message, and a misspelt command is not', () => {
    expect(findCommand('/etc/hosts is wrong', COMMANDS)).toBeUndefined();
    expect(findCommand('/Rewind  3 try again', COMMANDS)).toMatchObject({
      command: { name: 'rewind' },
      rest: '3 try again',
    });
    expect(() => findCommand('/dif', COMMANDS)).toThrow('There is no command /dif');
  });

  test('a budget is read as people write it, or refused', () => {
    expect(['$2.50', '200 Steps', 'tokens 1,000,000'].map(parseBudget)).toEqual([
      { usd: 2.5 },
      { steps: 200 },
      { tokens: 1e6 },
    ]);
    for (const text of ['', '2,5', '-1', '1.5 steps', '5 hours'])
      expect(() => parseBudget(text)).toThrow('/budget 50');
  });
});
