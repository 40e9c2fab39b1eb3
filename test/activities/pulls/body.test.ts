import { newBody, withReport } from '../../../activities/pulls/body.ts';
import { forEachMegabyte } from '../../support/hostile.ts';

const REPORT = '## Proof\n\n- passed\n\n## Result\n\n> ## Done\n';
const block = (hashes) =>
  `<!-- belay:m -->\n\n${hashes} Proof\n\n- passed\n\n${hashes} Result\n\n> ## Done\n\n<!-- /belay -->`;
const of = (report, mark = 'm') => ({ report, mark });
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
  expect(newBody(of(REPORT), template)).toBe(body);
  expect(withReport(crlf(body), of(REPORT))).toBe(crlf(body));
});

test('an update keeps the depth, and what people wrote or ticked', () => {
  const edit = (body) => `Hi @ann\n${body.replace('[ ]', '[x]')}`;
  const old = crlf(edit(newBody(of('## Proof\n\nNone', 'earlier'), '## Summary\n- [ ] Tests')));
  expect(withReport(old, of(REPORT))).toBe(`Hi @ann\r\n## Summary\r\n\r\n${block('###')}\r\n\r\n- [x] Tests`);
});

test.each(['Mine', '<!-- belay:m -->\nMine', 'Mine\n<!-- /belay -->'])(
  'without both comments the report goes on top, once: %j',
  (body) => {
    expect(withReport(withReport(body, of('Old')), of(REPORT))).toBe(`${block('##')}\n\n${body}`);
  },
);

test("a report can neither hold Belay's comments nor close an issue", () => {
  const body = newBody(of('## Proof\n<!-- /belay -->\n<!-- belay:x -->\nFixes #1'));
  expect(body).not.toContain('#1');
  expect(withReport(body, of(REPORT))).toBe(block('##'));
});

test('a piece links to the others, even if its report is cut or closes nothing', () => {
  const body = withReport(newBody(of(REPORT)), { ...of('Fixes #1\n'.repeat(10_000)), otherPieces: [2, 4] });
  expect([body.match(/#\d/g), body.length <= 65_536]).toEqual([['#2', '#4'], true]);
});

test('a long report loses the ends of its longest sections, and of the proof last', () => {
  const proof = `## Proof\n\n${'- passed\n'.repeat(5000)}`;
  const report = `${proof}\n## Task\n\n> ${'@a '.repeat(30_000)}\n\n## Cost\n\n$1`;
  const body = newBody(of(report), '## Checks\n- [ ] Tests\n');
  expect(body).toContain(proof);
  expect(body).toMatch(/Cut to fit.*\n\n## Cost\n\n\$1\n.*\n.*\n\n## Checks/);
  expect(withReport(crlf(body), of(report))).toBe(crlf(body));
  for (const length of [0, 40_000, 65_000, 65_480, 65_536]) {
    const mine = 'x'.repeat(length);
    const updated = withReport(mine, of(report));
    expect(updated.endsWith(mine)).toBe(true);
    expect(Math.max(updated.length, newBody(of(report), mine).length)).toBeLessThanOrEqual(65_536);
  }
});

test('a megabyte of hostile text is cut to fit as a report, and kept whole as what people wrote', async () => {
  const pieces = [' ', '\n', '`', '#', '## A section\n', '---\n', '<!--', '<!-- belay:', '- '];
  await forEachMegabyte(pieces, (text) => {
    expect(newBody(of(text), text).length).toBeLessThanOrEqual(65_536);
    expect(withReport(text, of(REPORT)).endsWith(text)).toBe(true);
  });
});
