import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { truncateSync } from 'node:fs';
import sharp from 'sharp';
import { page } from '../../../../activities/tools/files/page.ts';
import { readTool } from '../../../../activities/tools/files/read.ts';
import { latin1, utf16be, utf16le, workspace } from './workspace.ts';

const read = (content, more = {}) =>
  workspace({ 'a.png': content }).run(readTool, { path: 'a.png', ...more });
const noise = (width, height) =>
  sharp(randomBytes(width * height * 3), { raw: { width, height, channels: 3 } });

test.each(['é\n\nb', 'é\n\nb\n', '\uFEFFé\r\n\r\nb\r\n', utf16le('é\r\n\nb'), utf16be('é\n\nb')])(
  'text reads the same however it was saved, and whatever its name (%#)',
  async (content) => expect(await read(content)).toEqual({ text: '1\té\n2\t\n3\tb' }),
);

test('a file that is not UTF-8 says so, even on a page that is all ASCII', async () => {
  const { text } = await read(latin1(`${'a\n'.repeat(50_000)}caf\xe9`), { limit: 1 });
  expect(text).toMatch(/^1\ta\n.*\n\[This file is not UTF-8/);
  expect((await read('\uFFFD')).text).toBe('1\t\uFFFD');
});

test('a range says how to go on, or where the end is', async () => {
  expect((await read('a\nb\nc', { offset: 2, limit: 1 })).text).toBe(
    '2\tb\n[More follows. Continue with offset=3.]',
  );
  expect((await read('a\nb\n', { limit: 2 })).text).toBe('1\ta\n2\tb');
  expect((await read('')).text).toBe('[Empty.]');
  await expect(read('a\nb\n', { offset: 3 })).rejects.toThrow('after 2 lines');
  await expect(read('a\n', { column: 3 })).rejects.toThrow('past the end of line 1');
});

test.each(['a\nb\nc', 'a\nb\nc\n', 'a\r\nb\r\nc\r\n', utf16le('a\nb\nc\n')])(
  'a negative offset gives the last lines, with their true numbers (%#)',
  async (content) => expect((await read(content, { offset: -2 })).text).toBe('2\tb\n3\tc'),
);

test('a negative offset works on text of any length, with a limit, and on a saved output', async () => {
  expect((await read('a\nb', { offset: -20 })).text).toBe('1\ta\n2\tb');
  expect((await read('', { offset: -1 })).text).toBe('[Empty.]');
  expect((await read('line\n'.repeat(100_000), { offset: -2, limit: 1 })).text).toBe(
    '99999\tline\n[More follows. Continue with offset=100000.]',
  );
  expect(await workspace({}).text(readTool, { path: 'output:a1', offset: -1 })).toBe('3\tthree');
});

test('following the notes gives every line, and the whole of a 70 KB one', async () => {
  const long = 'ab😀'.repeat(17_500).slice(1);
  let whole = '';
  for (let column; ;) {
    const { text } = await read(`${long}\r\n`, { column });
    expect(text.length).toBeLessThan(30_000);
    const [, part, next] = /^1\t(.*?)(?:… \[.*column=(\d+)\])?$/.exec(text);
    whole += part;
    if (!next) break;
    column = Number(next);
  }
  expect(whole).toBe(long);

  const rows = (await page([`${'x'.repeat(99)}\n`.repeat(1000)], {})).split('\n');
  expect(rows.join('\n').length).toBeLessThan(30_000);
  expect(rows.at(-1)).toContain(`offset=${rows.length}.`);
});

test('a page of a 1 GB log is read without the rest', async () => {
  const space = workspace({ log: 'line\n'.repeat(3000) });
  truncateSync(`${space.root}/log`, 2 ** 30);
  expect(await space.text(readTool, { path: 'log' })).toMatch(/2000\tline\n.*offset=2001/);
});

test('a saved output is paged like a file, and needs no access', async () => {
  const space = workspace({});
  expect(await space.text(readTool, { path: 'output:a1', offset: 3 })).toBe('3\tthree');
  expect(readTool.access({ path: 'output:a1' })).toEqual([]);
  await expect(space.run(readTool, { path: 'output:b' })).rejects.toThrow('There is no output:b');
});

test('a binary file gives only its type and size', async () => {
  expect(await read('PK\x03\x04abc')).toEqual({ text: 'a.png: ZIP archive, 7 bytes. Not shown.' });
  expect(await read('a\0')).toEqual({ text: 'a.png: binary file, 2 bytes. Not shown.' });
});

test.each(['png', 'jpeg', 'gif', 'webp'])('a %s image is sent, but not when cut short', async (format) => {
  const bytes = await noise(64, 48).toFormat(format).toBuffer();
  const { text, images } = await read(bytes);
  expect(text).toContain('64x48');
  expect(images).toHaveLength(1);
  await expect(read(bytes.subarray(0, bytes.length / 2))).rejects.toThrow('damaged');
});

test('a 6 MB image is scaled to what the API takes', async () => {
  const { images } = await read(await noise(2200, 1000).png({ compressionLevel: 0 }).toBuffer());
  const { data, media_type } = images[0].source;
  const { width, format } = await sharp(Buffer.from(data, 'base64')).metadata();
  expect(data.length).toBeLessThan(5_000_000);
  expect([width, `image/${format}`]).toEqual([2000, media_type]);
});

test.each([
  ['src', /is a folder/],
  ['pipe', /regular files only/],
  ['Acount.js', /does not exist. Did you mean src\/account.js\?$/],
  ['zzz', /Look for it with glob/],
])('reading %s says what to do instead', async (path, message) => {
  const space = workspace({ 'src/account.js': '', 'secrets/account.js': '' });
  execFileSync('mkfifo', [`${space.root}/pipe`]);
  await expect(space.run(readTool, { path })).rejects.toThrow(message);
});
