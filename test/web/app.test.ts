import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { useBrowser } from './browser.ts';

const TUNNEL = 'https://belay.example';
const belay = useBelay();
const app = useBrowser(belay, { size: 'phone', flags: ['--public-url', TUNNEL] });
const { button, sees, visit } = app;
let link, page;
beforeAll(() => void ({ link, page } = app));

/** `fetch` would not let a test choose the Host header. */
async function answerTo(path, headers = {}, body = undefined) {
  const sent = request(new URL(path, link), { headers, method: body ? 'POST' : 'GET' }).end(body);
  const [response] = await once(sent, 'response');
  return response.resume();
}

const statusOf = async (...args) => (await answerTo(...args)).statusCode;

test('every route wants the token, and a known host and origin', async () => {
  const bearer = { authorization: `Bearer ${link.searchParams.get('token')}` };
  for (const path of ['/', '/page.js', '/app.webmanifest', '/api/overview']) {
    expect([await statusOf(path), await statusOf(`${path}?token=wrong`)]).toEqual([401, 401]);
    expect(await statusOf(path, bearer)).toBe(200);
    expect(await statusOf(path, { ...bearer, host: 'other.example' })).toBe(403);
    expect(await statusOf(path, { ...bearer, origin: 'http://127.0.0.1:1' })).toBe(403);
    expect(await statusOf(path, { ...bearer, host: 'belay.example', origin: TUNNEL })).toBe(200);
  }
  // Other servers on this host are sent the cookie too.
  const [cookie] = (await answerTo(link.href)).headers['set-cookie'][0].split(';');
  expect([await statusOf('/', { cookie }), await statusOf('/api/overview', { cookie })]).toEqual([200, 401]);
  expect(await statusOf('/api/sessions', bearer, '{"task":')).toBe(400);
  expect(page.url()).toBe(`${link.origin}/`);
});

test('a session is started by keyboard, and its requests are answered from the inbox', async () => {
  const edit = call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' });
  const repo = makeRepo({ 'a.txt': 'one\n' });
  // The model is scripted by the session's id, so setup holds the session until that is known.
  const setup = `until test -f ${repo}/scripted; do sleep 0.05; done`;
  writeFiles(belay.home, {
    'config.json': JSON.stringify({ mode: 'ask', setup, sandbox: { enabled: false } }),
  });
  await sees('Nothing needs you');
  await page.keyboard.press('n');
  await page.locator('textarea:focus').waitFor();
  await page.keyboard.type('Change the word');
  await page.keyboard.press('Control+Enter');
  await sees(/git repository/, page.getByRole('alert'));
  await page.getByLabel('Repository').fill(repo);
  await page.keyboard.press('Enter');
  await page.getByRole('region', { name: 'Transcript' }).waitFor();
  const id = page.url().split('/').at(-1);
  belay.script(id, [
    reply(edit, call('bash', { command: 'touch no' }), call('ask', { question: 'More?', options: ['Yes'] })),
    say('Changed it.'),
  ]);
  writeFiles(repo, { scripted: '' });
  const run = await belay.follow(id, repo);

  await page.keyboard.press('i');
  await page.getByRole('heading', { name: 'Inbox' }).waitFor();
  expect(await page.locator('.diff-code-insert').textContent()).toBe('two');
  await app.inspect('inbox');
  await button('Approve').click();
  await sees('bash: touch no');
  await page.getByLabel('Message').fill('Not that');
  await button('Deny').click();
  await page.getByPlaceholder('Your answer').fill('No more');
  await button('Answer').click();
  await run.reaches('done');
  expect(run.landed('a.txt')).toBe('two');
  expect(
    run
      .results()
      .map(({ text }) => text)
      .join(),
  ).toMatch(/Not that.*No more/s);

  await page.keyboard.press('s');
  await page.getByRole('link', { name: /Change the word.*done/ }).click();
  await page.getByRole('link', { name: 'transcript' }).click();
  await sees('Denied by tester: Not that');
  for (const name of ['Spend by step', 'Context by step']) await page.getByRole('img', { name }).waitFor();
  await page.getByRole('link', { name: 'changes' }).click();
  await sees('two', app.region('a.txt'));
  await page.getByRole('link', { name: 'checkpoints' }).click();
  await button('Rewind to step 0').click();
  await button('Resume').waitFor();
  expect(await run.file('a.txt')).toBe('one\n');
});

test('a reply streams in as inert text, once, though the server restarts in the middle', async () => {
  const markup = '<img src=x onerror=alert(1)> ![i](/i.png) [here](javascript:alert(1)) \u202Eevil';
  const held = gate();
  const text = `**First** ${markup}\n\n${'long'.repeat(60)}\n\nLast words.`;
  const run = await belay.start([fault.hang(say(text), held.opened), say('Steered.')]);
  await visit(`sessions/${run.id}/transcript`);
  const transcript = page.getByRole('region', { name: 'Transcript' });
  await sees('First', transcript.locator('strong'));
  expect(await transcript.textContent()).not.toContain('Last words');

  await app.endServer();
  await sees('No answer from belay ui');
  held.open();
  expect((await app.serve()).href).toBe(link.href);
  await sees(/^Done$/, transcript);
  const shown = await transcript.textContent();
  expect(shown).toContain(
    '<img src=x onerror=alert(1)> ![i](/i.png) here (javascript:alert(1)) \\u{202e}evil',
  );
  expect(shown.match(/First|Last words/g)).toEqual(['First', 'Last words']);
  expect(await transcript.locator('img, a, script').count()).toBe(0);

  await page.getByLabel('Message to the agent').fill('Go on');
  await button('Send').click();
  await sees('Steered.', transcript);
});

test("the sandbox cannot reach the app's port, even if the config opens it", async () => {
  const other = createServer((_, response) => response.end());
  await once(other.listen(0, '127.0.0.1'), 'listening');
  const allowPorts = [other.address().port, Number(link.port)];
  writeFiles(belay.home, { 'config.json': JSON.stringify({ sandbox: { allowPorts } }) });
  const probe = (port) => `fetch('http://127.0.0.1:${port}').then(r => r.status, () => 'closed')`;
  const command = `node -e "Promise.all([${allowPorts.map(probe)}]).then(all => console.log(all.join()))"`;
  const run = await belay.start([call('bash', { command }), say('Done.')], { sandbox: 'on' });
  await run.reaches('done').finally(() => other.close());
  expect(run.results()[0].text).toContain('200,closed');
});

test('a page that opens in the middle of a command shows its last lines as text, and its silence', async () => {
  const run = await belay.start([call('bash', { command: "seq 100000; printf '<%s>end' b; sleep 600" })]);
  await eventually(async () => (await run.session.commands()).length > 0);
  await visit(`sessions/${run.id}`);
  const commands = page.getByRole('region', { name: 'Running commands' });
  await sees('100000 <b>end', commands);
  await sees(/running for \d+s, silent for \d+s/, commands);
  await run.session.stop();
  await commands.waitFor({ state: 'detached' });
});
