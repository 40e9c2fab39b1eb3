import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { git, makeFolder, writeFiles } from '../support/repo.ts';
import { useBrowser } from './browser.ts';

const belay = useBelay();
const app = useBrowser(belay);
const { button, region, sees, visit } = app;
let page;
beforeAll(() => void ({ page } = app));

const CART = `import { findProduct } from './catalog.ts';
import type { Money } from './money.ts';

export interface Item {
  sku: string;
  quantity: number;
}

/** What the customer pays, before shipping. */
export function totalOf(items: Item[]): Money {
  let cents = 0;
  for (const { sku, quantity } of items) {
    const product = findProduct(sku);
    cents += product.price * quantity;
  }
  return { cents, currency: 'EUR' };
}

export function countOf(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.quantity, 0);
}

export const isEmpty = (items: Item[]) => items.length === 0;
`;

const DISCOUNTED = CART.replace('(items: Item[]): Money', '(items: Item[], discount = 0): Money').replace(
  '  return { cents, ',
  '  // Rounded once, so that the lines add up.\n  return { cents: Math.round(cents * (1 - discount)), ',
);

const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');

const BEFORE = {
  '.gitattributes': 'web/schema.ts linguist-generated\n',
  'src/cart.ts': CART,
  'src/tax.py': 'def tax(cents):\n    """The tax, in cents."""\n    return cents * 19 // 100\n',
  'web/index.html': '<p class="total">Total</p>\n',
  'web/legacy.js': 'var total = 0;\n',
  'web/old name.txt': numbered(20),
  'web/run.sh': 'echo run\n',
};

const AFTER = {
  'src/cart.ts': DISCOUNTED,
  'src/tax.py': 'def tax(cents, rate=19):\n    """The tax, in cents."""\n    return cents * rate // 100\n',
  'web/index.html': '<p class="total">Total&nbsp;<b>\u202Enet</b></p>',
  'web/bundle.js': `${'x'.repeat(1_200_000)}\n`,
  'web/large.txt': numbered(1200),
  'web/logo.png': Buffer.from([0x89, 0, 1, 2]),
  'web/näme "new".txt': numbered(20),
  'web/run.sh': 'echo run\n',
  'web/schema.ts': 'export type Schema = unknown;\n',
};

/** The steps with which an agent turns `BEFORE` into `AFTER`. */
function changeShop() {
  const folder = makeFolder();
  writeFiles(folder, AFTER);
  chmodSync(join(folder, 'web/run.sh'), 0o755);
  symlinkSync('index.html', join(folder, 'web/start'));
  const command = `rm web/legacy.js web/run.sh web/old*; cp -RP ${folder}/. .`;
  return [call('bash', { command }), say('Added discounts.')];
}

const tree = () => page.getByRole('navigation', { name: 'Changed files' });
const lineOf = (path, line) => button(`Comment on ${line}`, region(path));
const query = () => new URLSearchParams(page.url().split('?')[1]);
const lastSaid = (run) => run.requests().at(-1).lastUserText;

async function open(name, path = `web/${name}`) {
  await tree().getByRole('button', { name }).click();
  await region(path).waitFor();
  return region(path);
}

async function write(text) {
  await page.locator('textarea:focus').waitFor();
  await page.keyboard.insertText(text);
}

async function api(path) {
  const headers = { authorization: `Bearer ${app.link.searchParams.get('token')}` };
  return fetch(new URL(`/api/sessions/${path}`, app.link), { headers });
}

describe('the review of a session', () => {
  let run;
  beforeAll(async () => {
    const fix = call('edit', { path: 'src/cart.ts', old_string: 'Math.round', new_string: 'Math.floor' });
    const steps = [...changeShop(), fix, say('Rounded down.'), say('Nobody does.'), say('Noted.')];
    run = await belay.start(steps, { task: 'Add discounts to the cart', files: BEFORE, review: true });
    await run.asks('review');
  });

  test('its card is short, counts every file though one line has 1.2 MB, and leads to the viewer', async () => {
    await visit('');
    const card = page.getByRole('article');
    await sees(/^11 files changed/, card);
    await sees('No verify command has checked', card);
    await sees('and 6 more', card);
    expect((await card.boundingBox()).height).toBeLessThan(600);
    await app.inspect('review-card');
    await card.getByRole('link', { name: 'Review the changes' }).click();
    await sees('0 of 11 viewed');
    await sees('discount', region('src/cart.ts').locator('.diff-code-edit'));
    await sees('export', region('src/cart.ts').locator('.syntax-keyword'));
  });

  test('each kind of file reads right, and what is not shown says why', async () => {
    await sees('too long to show: it has 1198001 more characters', await open('bundle.js'));
    const html = await open('index.html');
    await sees('\\u{202e}', html.locator('.diff-spelled'));
    await sees('No newline at end of file', html.locator('.diff-code-insert'));
    await sees('This file is deleted', await open('legacy.js'));
    await sees('This file is binary', await open('logo.png'));
    await sees('web/old name.txt → web/näme "new".txt', await open('näme', 'web/näme "new".txt'));
    await sees('from regular file to executable file', await open('run.sh'));
    await sees('This is a symbolic link', await open('start'));
    await sees('This file is generated', await open('schema.ts'));
    await app.inspect('review-kinds');
    const large = await open('large.txt');
    await button('Show diff', large).click();
    await button('Show more lines (200 left)', large).click();
    await sees('line 1200', large);
  });

  test('a header and the buttons stay in the window, and a reload keeps the place and the filter', async () => {
    await open('large.txt');
    await page.mouse.move(800, 400);
    await page.mouse.wheel(0, 3000);
    await eventually(async () => (await region('web/large.txt').boundingBox()).y < -2000);
    for (const sticky of [region('web/large.txt').getByLabel('Viewed'), button('Approve')]) {
      const { y } = await sticky.boundingBox();
      expect(y > 0 && y < 800).toBe(true);
    }
    await page.mouse.wheel(0, -100_000);
    await eventually(() => query().get('file') === null);
    await page.getByLabel('Filter files').fill('WEB');
    await tree().getByRole('button', { name: 'cart.ts' }).waitFor({ state: 'detached' });
    await open('index.html');
    await page.reload();
    expect(await page.getByLabel('Filter files').inputValue()).toBe('WEB');
    await sees('Total', region('web/index.html'));
    expect(query().get('file')).toBe('web/index.html');
    await eventually(async () => (await region('web/index.html').boundingBox()).y < 400);
    await page.getByLabel('Filter files').fill('nothing');
    await sees('The filter hides 11 of 11 files');
    await button('Show all').click();
  });

  test('a file that is asked for while the server is away comes once it is back', async () => {
    const schema = await open('schema.ts');
    await app.endServer();
    await button('Show diff', schema).click();
    await sees('No answer from belay ui');
    await app.serve();
    await sees('Schema', schema.locator('.diff'));
  });

  test('a patch is given only for a file of a list of this session', async () => {
    const { from, to } = await (await api(`${run.id}/changes`)).json();
    const statusOf = async (path) => (await api(`${run.id}/changes${path}`)).status;
    const paths = [`/${from}/${to}/0`, `/${to}/${from}/0`, `/HEAD/${to}/0`, `/${from}/${to}/11`, '?unit=a'];
    expect(await Promise.all(paths.map(statusOf))).toEqual([200, 409, 409, 400, 400]);
    expect(await (await api(`${run.id}/diff`)).json()).toMatchObject({ clipped: true });
  });

  test('comments are written by pointer and by keyboard, and outlast a reload', async () => {
    const cart = await open('cart.ts', 'src/cart.ts');
    await cart.getByRole('button', { name: 'Show 6 unchanged lines' }).click();
    await sees('findProduct', cart.locator('.diff-line').first());
    await lineOf('src/cart.ts', 'line 17').click();
    await write('Round up');
    await button('Save').click();
    await button('Edit').click();
    await page.getByLabel('Comment', { exact: true }).fill('Round down, in the customer’s favour.');
    await page.keyboard.press('Control+Enter');
    await page.keyboard.press('ArrowUp');
    expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Comment on line 17');
    await lineOf('src/cart.ts', 'line 11').click();
    await write('Never mind');
    await button('Delete', page.getByRole('form', { name: 'Comment on line 11' })).click();
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('Enter');
    await write('Who still calls this?');

    await page.reload();
    await sees('Round down', cart);
    await app.inspect('review');
    await button('Split').click();
    await page.emulateMedia({ colorScheme: 'dark' });
    await cart.locator('.diff-split').waitFor();
    await app.inspect('review-split-dark');
    await page.emulateMedia({ colorScheme: 'light' });
    for (const path of ['src/cart.ts', 'src/tax.py']) await region(path).getByLabel('Viewed').check();
    await sees('2 of 11 viewed');
  });

  test('when a file changes, its mark lapses and its comments stay, to reach the model as one message', async () => {
    const cart = region('src/cart.ts');
    await run.session.deny({ message: 'Mind the rounding.' });
    await sees('1 of 11 viewed');
    await run.asks('review');
    await open('cart.ts', 'src/cart.ts');
    await sees('floor', cart);
    await sees(/line 17 · the file has changed since.*Math\.round/s, cart);

    await button('Deny').click();
    const message = [
      'Comments on your changes:',
      'src/cart.ts:10 (old side; the file has changed since)',
      '> export function totalOf(items: Item[]): Money {',
      'Who still calls this?',
      'src/cart.ts:17 (new side; the file has changed since)',
      `> ${DISCOUNTED.split('\n')[16]}`,
      'Round down, in the customer’s favour.',
    ];
    await eventually(() => lastSaid(run).includes(message[0]));
    expect(lastSaid(run).replaceAll('\n\n', '\n')).toContain(message.join('\n'));
    await cart.getByRole('form').first().waitFor({ state: 'detached' });
    await run.asks('review');
  });

  test('on a phone the work is approved, and a later comment continues the session', async () => {
    await app.resize('phone');
    await page.reload();
    await button('Files').click();
    await app.inspect('review-files');
    await open('cart.ts', 'src/cart.ts');
    await region('src/cart.ts').locator('.diff-unified').waitFor();
    await app.inspect('review');
    await button('Approve').click();
    await button('Approve').waitFor({ state: 'detached' });
    await run.reaches('done');
    expect(run.landed('src/cart.ts')).toContain('Math.floor');

    await lineOf('src/cart.ts', 'line 16').click();
    await write('This comment is stale.');
    await app.inspect('review-comment');
    await button('1 comment').click();
    await sees('src/cart.ts, line 16', page.getByRole('dialog'));
    await app.inspect('review-comments');
    await button('Close').click();
    await button('Send to the agent').click();
    await sees('Sent 1 comment.');
    await eventually(() => lastSaid(run).includes('This comment is stale.'));
    await run.asks('review');
  });

  test('the work is approved at a desk, and merged on a phone', async () => {
    await button('Approve').click();
    await page.getByRole('link', { name: 'result' }).click();
    await sees('Review 11 changed files', region('Outcome'));
    await app.resize('phone');
    await app.merge();
    expect(git(run.repo, 'show', 'main:src/cart.ts')).toContain('Math.floor');
  });
});

test('a canary is reviewed whole and by unit', async () => {
  const files = { 'a.js': 'var a;\n', 'b.js': 'var b;\n', 'c.js': 'var c;\n' };
  const options = { kind: 'campaign', task: 'Convert {unit}', each: '*.js', canary: 2, files };
  const run = await belay.start(({ text, turns }) => {
    const command = `sed -i.old s/var/let/ ${/Convert (\S+\.js)/.exec(text)?.[1]}; rm *.old`;
    return turns === 0 ? call('bash', { command }) : say('Converted.');
  }, options);
  await run.asks('review');
  await visit('');
  await page.getByRole('link', { name: 'Review the changes' }).click();
  await sees('2 files changed');
  await sees('Review the first 2 units', region('Review'));

  await button('Unit: All units').click();
  await page.getByLabel('Filter units').fill('b.');
  await page.getByRole('link', { name: 'b.js' }).waitFor();
  await app.inspect('review-units');
  await page.getByRole('link', { name: 'b.js' }).click();
  await sees('1 file changed');
  await sees('let b', region('b.js'));
  expect(query().get('unit')).toBe('b.js');
  await app.resize('phone');
  await app.inspect('review-unit');
  await page.goBack();
  await sees('0 of 2 viewed');

  await visit(`sessions/${run.id}/changes?unit=c.js`);
  await sees('This unit has landed no change.');
  await button('Approve').click();
  await sees('let c', region('c.js'));
  await page.getByRole('link', { name: 'result' }).click();
  await sees('Done: 3 of 3 landed', region('Outcome'));
  await app.merge();
  expect(git(run.repo, 'show', 'main:c.js')).toBe('let c;');
});
