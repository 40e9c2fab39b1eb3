// The page keeps what a person has typed and where they were, and says only what is so.
import { call, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { atApproval, bash, inCommand } from '../support/scenes.ts';
import { storeSession } from '../support/stored.ts';
import { useBrowser } from './browser.ts';

const belay = useBelay({ engine: true, byTurn: true });
const app = useBrowser(belay, { size: 'phone' });
const { button, region, sees, visit } = app;
let page;
beforeAll(() => void ({ page } = app));

const composer = () => page.getByLabel('Message to the agent');

test('a card names its repository and task, and drafts outlast leaving, a reload and a send', async () => {
  const command = `node -e '"${'long '.repeat(50)}end"'`;
  const run = await belay.start([bash(command)], { mode: 'ask', task: 'Fetch it' });
  await run.asks('tool');
  await visit('');
  await page.getByLabel('Message', { exact: true }).fill('Careful');
  const [always, approve] = await Promise.all(
    ['Always allow', 'Approve'].map((name) => button(name).boundingBox()),
  );
  expect([always.height, always.width < 2 * approve.width]).toEqual([approve.height, true]);
  await app.inspect('inbox-command');

  await page.getByRole('link', { name: `${run.repo.split('/').at(-1)} · Fetch it` }).click();
  await composer().fill('First');
  await page.getByRole('heading', { name: 'Fetch it' }).click();
  await page.keyboard.press('s');
  await page.reload();
  expect([
    await composer().inputValue(),
    await page.getByLabel('Message', { exact: true }).inputValue(),
  ]).toEqual(['First', 'Careful']);

  const held = gate();
  await page.route(`**/sessions/${run.id}`, async (route) => {
    if (route.request().method() === 'POST') await held.opened;
    await route.continue();
  });
  await button('Send').click();
  await composer().fill('First second');
  held.open();
  await eventually(async () => (await composer().inputValue()) === 'second');
  await page.unrouteAll({ behavior: 'wait' });
  await sees('not read yet', region('Transcript'));
  await sees('It will once the open request is answered.');
  await app.inspect('session-waiting');

  await button('Approve').click();
  await region('Outcome').waitFor();
  await visit(`sessions/${run.id}/transcript`);
  await sees('Approved by tester: Careful');
  await page.getByText('not read yet').waitFor({ state: 'detached' });
  await page.locator('summary code', { hasText: 'bash: node' }).click();
  await sees(/^bash: node .*end..$/, page.locator('details[open] pre'));
});

test("a subagent's card says that a subagent asks", async () => {
  const delegate = call('delegate', { agent: 'coder', task: 'Help.' });
  const script = ({ session }) => (session.includes('.') ? bash('touch made') : delegate);
  const run = await belay.start(script, { mode: 'ask', task: 'Get help' });
  await run.asks('tool');
  await visit('');
  await sees('Get help · subagent coder-1');
  await run.session.stop();
});

test('an answer is no approval, and a fork shows where it is from with all that led there', async () => {
  const question = `Shall I drop the table? ${'It has many rows. '.repeat(12)}The last backup is old.`;
  const source = await belay.start([
    call('ask', { question }),
    reply(say('Kept it.'), bash('true')),
    say('Later words.'),
  ]);
  await source.asks('question');
  await source.session.approve({ message: 'No, do not drop it' });
  await source.reaches('done');
  const fork = await source.session.fork({ step: 2 });
  await page.setViewportSize({ width: 375, height: 2000 }); // Only the entries in sight are drawn.
  await visit(`sessions/${fork.id}`);
  await sees(`Forked here from ${source.id}, after step 2`);
  await sees('Do the task.', region('Transcript'));
  expect(await region('Transcript').textContent()).toMatch(
    /^TaskDo the task\..*The last backup is old\.Answered by testerNo, do not drop itKept it\.✓bash: trueForked here/,
  );
  await sees(`forked from ${source.id} at step 2`);
  await app.inspect('fork');
  await fork.stop();
});

test('a budget card takes an amount, and then shows the new figures', async () => {
  const run = await belay.start([bash('true'), bash('true')], { budget: { steps: 1 } });
  await run.asks('budget');
  await run.session.setBudget({ steps: 0 });
  await visit('');
  await sees('The budget is spent: 1 step of 0 steps');
  await page.getByLabel('New total in steps').fill('1');
  await app.inspect('inbox-budget');
  await button('Set').click();
  await sees('The budget is spent: 1 step of 1 step');
  await sees('Renewing raises it to 2 steps.');
  expect(await page.evaluate('document.activeElement.tagName')).not.toBe('BODY');
  await button('Renew').click();
  await sees('The budget is spent: 2 steps of 2 steps');
});

test('back and reload return to the filter and the place, in a list and in a transcript that draws only what is in sight', async () => {
  await storeSession(belay.env, 'long', 5000);
  await page.setViewportSize({ width: 375, height: 150 });
  await visit('sessions');
  await page.getByLabel('Filter').fill('shop failed');
  await sees('No session matches this filter.');
  await page.getByLabel('Filter').fill('shop stopped');
  await page.getByRole('link', { name: /Test it all/ }).scrollIntoViewIfNeeded();
  const top = await page.evaluate('new Promise((done) => requestAnimationFrame(() => done(scrollY)))');
  expect(top).toBeGreaterThan(0);
  await page.getByRole('link', { name: /Test it all/ }).dispatchEvent('click');
  await region('Outcome').waitFor();
  for (const goThere of [() => page.goBack(), () => page.reload()]) {
    await goThere();
    await eventually(() => page.evaluate(`document.querySelector('.rows') && scrollY === ${top}`));
    expect(await page.getByLabel('Filter').inputValue()).toBe('shop stopped');
  }

  await app.resize('phone');
  await app.inspect('sessions');
  await visit('sessions/long/transcript');
  await sees('part-5000');
  const calls = region('Transcript').locator('summary');
  await eventually(async () => (await calls.count()) < 100);
  await region('Transcript').press('Home');
  await sees(/^bash: npm test -- part-1$/);
  await page.reload();
  await sees(/^bash: npm test -- part-1$/);
  expect(await page.getByText('part-5000').count()).toBe(0);
});

test('the list has the step of a long command, and nothing is running once the engine is down', async () => {
  const run = await inCommand(belay, { task: 'Hold on' });
  await visit('sessions');
  await page.getByRole('link', { name: /Hold on.* 1 step .*running/ }).waitFor();
  await belay.cli(['down']);
  await page.getByRole('link', { name: /Hold on.*halted/ }).click();
  await sees('bash: echo before', region('Transcript'));
  await app.inspect('engine-down');
  await button('Start the engine').click();
  await button('Pause').waitFor();
  expect((await run.session.status()).state).toBe('running');
});

test('errors go when the server is back, an old link signs nobody out, and a new token hides everything', async () => {
  const run = await atApproval(belay);
  await visit(`sessions/${run.id}`);
  await composer().fill('Hello');
  await app.endServer();
  await button('Send').click();
  await sees('There was no answer.');
  await page.getByRole('link', { name: 'checkpoints' }).click();
  const old = await app.serve();
  await sees('Step 0');
  await page.getByRole('alert').waitFor({ state: 'detached' });

  await app.endServer();
  const fresh = await app.serve('--new-token');
  await sees('This browser is not signed in');
  expect([await page.title(), await page.getByText(run.id).count()]).toEqual(['Belay', 0]);
  await page.goto(old.href);
  expect((await page.getByText(/Run belay ui/).boundingBox()).height).toBeGreaterThan(15);
  await app.inspect('signed-out');
  for (const { href } of [fresh, old]) {
    await page.goto(href);
    await sees('bash: echo approved');
  }
});
