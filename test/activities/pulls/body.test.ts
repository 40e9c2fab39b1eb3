import { newBody, withReport } from '../../../activities/pulls/body.ts';
import { forEachMegabyte } from '../../support/hostile.ts';

const REPORT = '## Proof\n\n- passed\n\n## Result\n\n> ## Done\n';
const block = (hashes) =>
  `<!-- belay:m -->\n\n${hashes} Proof\n\n- passed\n\n${hashes} Result\n\n> ## Done\n\n<!-- /belay -->`;
const crlf = (text) => text.replaceAll('\n', '\r\n');

test.each([
  [undefined, block('##')],
  ['## Checks\n- [x] Tests\n', `${block('##')}\n\n## Checks\n- [ ] Tests`],
  ['\uFEFF---\r\nname: PR\r\n---\r\n## Summary\r\n\r\nSay.\r\n', `## Summary\n\n${block('###')}\n\nSay.`],
  ['Description\n---\nSay.', `Description\n---\n\n${block('###')}\n\nSay.`],
  ['---\n## Summary\n---', `---\n## Summary\n\n${block('###')}\n\n---`],
  ['# Summary <!-- a\nb -->\nSay.', `# Summary <!-- a\nb -->\n\n${block('##')}\n\nSay.`],
  [
    '<!--\n# Summary\n-->\n```\n# Summary\n```\n### Summary',
    `<!--\n# Summary\n-->\n\`\`\`\n# Summary\n\`\`\`\n### Summary\n\n${block('####')}`,
  ],
])('the report goes under the heading for it, or else on top: %j', (template, body) => {
  expect(newBody(REPORT, 'm', template)).toBe(body);
  expect(withReport(crlf(body), REPORT, 'm')).toBe(crlf(body));
});

test('an update keeps the depth, and what people wrote or ticked', () => {
  const edit = (body) => `Hi @ann\n${body.replace('[ ]', '[x]')}`;
  const old = crlf(edit(newBody('## Proof\n\nNone', 'earlier', '## Summary\n- [ ] Tests')));
  expect(withReport(old, REPORT, 'm')).toBe(
    `Hi @ann\r\n## Summary\r\n\r\n${block('###')}\r\n\r\n- [x] Tests`,
  );
});

test.each(['Mine', '<!-- belay:m -->\nMine', 'Mine\n<!-- /belay -->'])(
  'without both comments the report goes on top, once: %j',
  (body) => {
    expect(withReport(withReport(body, 'Old', 'm'), REPORT, 'm')).toBe(`${block('##')}\n\n${body}`);
  },
);

test("a report can neither hold Belay's comments nor close an issue", () => {
  const body = newBody('## Proof\n<!-- /belay -->\n<!-- belay:x -->\nFixes #1', 'm');
  expect(body).not.toContain('#1');
  expect(withReport(body, REPORT, 'm')).toBe(block('##'));
});

test('a long report loses the ends of its longest sections, and of the proof last', () => {
  const proof = `## Proof\n\n${'- passed\n'.repeat(5000)}`;
  const report = `${proof}\n## Task\n\n> ${'@a '.repeat(30_000)}\n\n## Cost\n\n$1`;
  const body = newBody(report, 'm', '## Checks\n- [ ] Tests\n');
  expect(body).toContain(proof);
  expect(body).toMatch(/Cut to fit.*\n\n## Cost\n\n\$1\n.*\n.*\n\n## Checks/);
  expect(withReport(crlf(body), report, 'm')).toBe(crlf(body));
  for (const length of [0, 40_000, 65_000, 65_480, 65_536]) {
    const mine = 'x'.repeat(length);
    const updated = withReport(mine, report, 'm');
    expect(updated.endsWith(mine)).toBe(true);
    expect(Math.max(updated.length, newBody(report, 'm', mine).length)).toBeLessThanOrEqual(65_536);
  }
});

test('a megabyte of hostile text is cut to fit as a report, and kept whole as what people wrote', async () => {
  const pieces = [' ', '\n', '`', '#', '## A section\n', '---\n', '<!--', '<!-- belay:', '- '];
  await forEachMegabyte(pieces, (text) => {
    expect(newBody(text, 'm', text).length).toBeLessThanOrEqual(65_536);
    expect(withReport(text, REPORT, 'm').endsWith(text)).toBe(true);
  });
});
