import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { copyOutputsFor, outputsFolder } from '../../../activities/jobs/saved-outputs.ts';
import { OutputWriter, readOutput } from '../../../activities/runner/output.ts';
import { clipOutput } from '../../../activities/store/transcript/clip-output.ts';
import { saveOutput } from '../../../activities/store/transcript/outputs.ts';
import { FileStore } from '../../../activities/store/file-store.ts';
import { makeFolder } from '../../support/repo.ts';

const LIMIT = 30_000;
const clip = (text) => clipOutput(text, LIMIT, 'Read on.');
const word = (n) => n.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
const linesOf = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join('\n');

test.each([
  ['passing tests', (n) => `ok ${n} - reports an ERROR for ${word(n)}`, 'FAIL src/a.test.ts'],
  ['logged errors', (n) => `ERROR retry ${n} of the connection`, 'ERROR the disk is full'],
  ['errors that all differ', (n) => `Error: cannot load the plugin ${word(n)}`, 'not ok 7 - adds'],
  ['warnings', (n) => `warning: nothing uses ${word(n)}`, 'a.ts(1,2): error TS2304: Cannot find name'],
  ['plain lines', (n) => `compiled the module number ${n}`, 'npm ERR! code 1'],
])('the one failure among 3,000 %s is kept, with its context', (_, noise, failure) => {
  const clipped = clip(linesOf(3000, (n) => (n === 1500 ? failure : noise(n))));
  expect(clipped).toContain(`\n${noise(1499)}\n${failure}\n${noise(1501)}\n`);
  expect(clipped).toMatch(/\n\[Lines \d+-\d+ left out\..* Read on\.\]\n/);
});

test('of one giant line, the ends and the failure are kept', () => {
  const clipped = clip(`start${'x'.repeat(4e6)} FAIL here ${'y'.repeat(4e6)}end`);
  expect(clipped).toMatch(
    /^startx+\n\[From line 1 column \d+ up to line 1 column \d+ .*\nx+ FAIL here y+\n.*\ny+end$/,
  );
});

test('a clipped text fits, and filling each gap from the lines that it names gives the whole', () => {
  const piece = fc.constantFrom('a\n', '\n', 'FAIL 😀\n', '😀', ' error ', 'some words\r\n');
  const texts = fc
    .array(fc.tuple(piece, fc.nat(4000)), { maxLength: 12 })
    .map((runs) => runs.map(([text, count]) => text.repeat(count)).join(''))
    .map((text) => text.padEnd(LIMIT + 1, 'z\n'));
  fc.assert(
    fc.property(texts, (text) => {
      const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
      const at = (line, column = 1) => starts[line - 1] + (column - 1);
      const clipped = clip(text);
      const filled = clipped.replace(/(\n?)\[(Line|From)(.*?)left out.*\]\n/g, (_, lineEnd, form, where) => {
        const [a, b = a, c, d] = where.match(/\d+/g).map(Number);
        if (form === 'Line') return lineEnd + text.slice(at(a), at(b + 1));
        return (b === 1 ? lineEnd : '') + text.slice(at(a, b), at(c, d));
      });
      expect(clipped.length).toBeLessThanOrEqual(LIMIT);
      expect(clipped.isWellFormed() && filled === text).toBe(true);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a command keeps 16 million characters whole, and a reader gets just what follows its place', () => {
  const folder = makeFolder();
  const writer = new OutputWriter(folder);
  for (let chunk = 0; chunk < 160; chunk++) writer.append(String(chunk % 10).repeat(100_000));
  expect(readOutput(folder, 0)).toMatchObject({ dropped: 0, next: 16e6 });
  expect(readOutput(folder, 16e6 - 2)).toEqual({ output: '99', dropped: 0, next: 16e6 });
});

test('a command finds the output that it names in any workspace, and no link is written through', async () => {
  const store = await FileStore.open(makeFolder());
  const [file, id] = /\$BELAY_OUTPUTS\/(\w+)/.exec(await saveOutput(store, 'whole'));
  const [workspace, elsewhere] = [{ folder: makeFolder() }, makeFolder()];
  const copy = `${outputsFolder(workspace)}/${id}`;
  for (const [link, target] of [
    [outputsFolder(workspace), elsewhere],
    [copy, `${elsewhere}/file`],
  ]) {
    rmSync(link, { force: true });
    symlinkSync(target, link);
    await copyOutputsFor(`cat ${file} 0123456789ab`, store, workspace);
    expect([readFileSync(copy, 'utf8'), readdirSync(elsewhere)]).toEqual(['whole', []]);
  }
});
