import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, reply, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { storeCampaign } from '../support/stored.ts';
import { useBrowser } from './browser.ts';

const ADVICE = 'Use the new clock';
const VERIFY = "! grep -h 'Error' src/*.js";
const FILES = ['cart', 'clock', 'legacy', 'timer'].map((name) => `src/${name}.js`);

const CONFIG = { memory: false, sandbox: { enabled: false }, verifyRetries: 0 };

const belay = useBelay({ config: CONFIG });
const app = useBrowser(belay);
const { button, region, sees, visit } = app;
let page, repo;

beforeAll(() => {
  ({ page } = app);
  repo = makeRepo({ ...Object.fromEntries(FILES.map((name) => [name, 'old\n'])), 'src/cart.test.js': '' });
  symlinkSync(repo, join(belay.env.HOME, 'shop'));
});

const field = (name) => page.getByLabel(name, { exact: true });
const tab = (name) => page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name }).click();
const group = (name) => page.getByRole('article', { name });
const alerts = () => page.getByRole('alert').allTextContents();
const rows = () => region('Units').getByRole('listitem');

async function inspectBothSizes(name) {
  await app.inspect(name);
  await app.resize('phone');
  await app.inspect(name);
  await app.resize('desktop');
}

/** The cart asks and lands. The clock and the timer fail alike until they are advised, and the legacy file's agent gives up. */
function agent({ text, results }) {
  const [, unit] = /^Convert (\S+)/m.exec(text) ?? [];
  const write = (path, content) => call('write', { path, content: `${content}\n` });
  if (results.length > 0) return say('Converted.');
  if (!unit) return write('CHANGES.md', 'Converted');
  if (unit === 'src/cart.js') {
    const fact = call('remember', { fact: 'Prices are in cents.' });
    return reply(call('ask', { question: 'Keep the totals?' }), fact, write(unit, 'new'));
  }
  if (unit === 'src/legacy.js') return say('Cannot be done: it is generated.');
  return write(unit, text.includes(ADVICE) ? 'new' : `TypeError: now is not a function in ${unit}`);
}

test('New says in its own words what is wrong, lists the units, and keeps what was typed', async () => {
  await visit('new');
  await page.getByRole('radio', { name: /^Campaign/ }).check();
  await field('Repository').fill(' ');
  await field('Budget in dollars').fill('0');
  await field('Units at a time').fill('two');
  await button('Start campaign').click();
  expect(await alerts()).toEqual([
    'Say what Belay should do.',
    'Give the path of a git checkout, such as ~/code/shop.',
    'Give a glob, such as src/**/*.js.',
    'Give an amount above 0, such as 5 or 2.50.',
    'Give a whole number, 1 or more.',
  ]);

  const listing = region('Units to be done');
  await field('Task').fill('Convert {unit} to the new API');
  await field('Budget in dollars').fill('5');
  await field('Units at a time').fill('99');
  await field('Files').fill('src/*.js\n!**/*.test.js');
  await field('Repository').fill('~');
  await sees(/is not in a git repository\. Choose another folder/, listing);
  await field('Repository').fill('~/shop');
  await sees('4 units', listing);
  await button('Start campaign').click();
  await sees('Units at a time must be at most 64.');
  await field('Units at a time').fill('4');
  await field('Verify command').fill(VERIFY);

  await page.getByRole('radio', { name: /^A command/ }).check();
  await field('Listing command').fill('touch typed');
  // Two polls outlast the pause after which a glob is listed.
  for (let polls = 0; polls < 2; polls++) await page.waitForRequest('**/api/overview');
  await page.reload();
  expect(await field('Listing command').inputValue()).toBe('touch typed');
  await field('Listing command').fill('echo no such tool >&2; exit 3');
  await button('Run and list').click();
  await sees('The listing command failed (3), so there are no units. no such tool', listing);
  expect(existsSync(join(repo, 'typed'))).toBe(false);

  await page.getByRole('radio', { name: /^A glob/ }).check();
  await sees('src/timer.js', listing);
  expect(await listing.locator('code').allTextContents()).toEqual(FILES);
  await inspectBothSizes('new-campaign');
});

test('a campaign is taken from New to the merge: its units are answered, retried and skipped by name', async () => {
  // The model is scripted by the campaign's id, so setup holds the campaign until that is known.
  const setup = `until test -f ${repo}/scripted; do sleep 0.05; done`;
  writeFiles(belay.home, { 'config.json': JSON.stringify({ ...CONFIG, setup }) });
  await button('Start campaign').click();
  await sees('0 of 4 landed', region('Progress'));
  const id = page.url().split('/').at(-1);
  belay.script(id, agent);
  writeFiles(repo, { scripted: '' });
  const base = git(repo, 'rev-parse', 'main');
  const run = await belay.follow(id, repo);

  // The counts filter the list, and the address keeps that.
  await button('1 waiting').click();
  await page.reload();
  await sees('1 of 4 units');
  await sees('src/cart.js', rows());
  expect(await rows().count()).toBe(1);
  await page.getByRole('article').getByRole('link', { name: 'src/cart.js', exact: true }).waitFor();
  expect(await run.session.request()).toMatchObject({ unit: 'src/cart.js', summary: 'Keep the totals?' });
  await page.getByPlaceholder('Your answer').fill('Yes');
  await button('Answer').click();
  await button(/waiting/).click();
  expect(await page.getByRole('link', { name: 'Diff of src/cart.js' }).getAttribute('href')).toBe(
    `#/sessions/${id}/changes?unit=src%2Fcart.js`,
  );

  const clocks = group('2 parked: verify exited with status 1: TypeError: now is not a function in …');
  expect((await run.asks('stuck')).summary).toMatch(/^3 units did not land/);
  await group('1 parked: Cannot be done: it is generated.').waitFor();
  await clocks.getByText('src/clock.js').click();
  await sees(
    'TypeError: now is not a function in src/clock.js',
    clocks.getByRole('group', { name: 'Output' }),
  );
  await clocks.getByLabel('Advice').fill(ADVICE);
  await clocks.scrollIntoViewIfNeeded();
  await inspectBothSizes('parked');

  await tab('transcript');
  await sees(/src\/(clock|timer)\.js parked/, region('Transcript'));
  expect(await region('Transcript').textContent()).not.toContain('.unit-');

  await tab('settings');
  expect(await field('Verify command').inputValue()).toBe(VERIFY);
  await field('Units at a time').fill('2');
  const [saving] = await Promise.all([
    page.waitForRequest((sent) => sent.method() === 'POST'),
    button('Save changes').click(),
  ]);
  expect(saving.postDataJSON()).toEqual({ parallel: 2 });
  await sees('Saved.');
  await inspectBothSizes('settings');

  // The rest is done on a phone.
  await app.resize('phone');
  await tab('units');
  await button('Retry 2 units', clocks).click();
  await sees('3 of 4 landed');
  await sees('1 unit did not land');
  await field('Filter units').fill('legacy parked');
  await sees('1 of 4 units');
  await field('Select all').check();
  await app.inspect('chosen');
  await button('Skip 1 unit', region('Units')).click();
  await sees('No unit matches.');
  await run.reaches('done');
  expect([run.landed('src/clock.js'), run.landed('src/legacy.js')]).toEqual(['new', 'old']);

  // A follow-up is no unit.
  await run.session.send('Write a change log');
  await field('Filter units').fill('');
  await sees('landed', region('Other tasks'));
  await run.reaches('done');
  expect(await region('Progress').getByRole('img').getAttribute('aria-label')).toBe('3 landed, 1 skipped');
  await app.resize('desktop');
  await inspectBothSizes('units');

  await page.getByRole('link', { name: 'Diff of src/clock.js' }).click();
  await button('Unit: src/clock.js').waitFor();

  await tab('notes');
  await sees('Write a change log', region('What people said'));
  await sees(/src\/cart\.js\s*Prices are in cents\./, region('What units remembered'));
  await inspectBothSizes('notes');

  await tab('result');
  await button('Retry 1 unit', group('1 skipped: Cannot be done: it is generated.')).waitFor();
  await button('Merge into main').click();
  await inspectBothSizes('campaign-result');
  await button('Confirm merge').click();
  await sees('Merged: main has this work.');
  expect(git(repo, 'diff', '--name-only', base, 'main').split('\n')).toEqual([
    'CHANGES.md',
    'src/cart.js',
    'src/clock.js',
    'src/timer.js',
  ]);
});

test('5,000 units scroll without all being drawn, and are not sent again while nothing changes', async () => {
  await storeCampaign(belay.env, 'large', { total: 5000, landed: 3000, parked: 12 });
  await visit('sessions/large/units');
  await sees('3000 of 5000 landed');
  const again = await page.waitForResponse(/unit-news\?cursor=[1-9]/);
  expect(await again.json()).toEqual({ cursor: expect.any(Number), events: [] });

  await page.emulateMedia({ colorScheme: 'dark' });
  await inspectBothSizes('large-dark');
  await page.keyboard.press('End');
  await sees('src/4999.js', rows());
  expect(await rows().count()).toBeLessThan(100);

  await tab('result');
  await group(/^1988 not started/).waitFor();
  await app.inspect('large-result');
});
