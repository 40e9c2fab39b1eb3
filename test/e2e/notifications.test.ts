import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { compose } from '../../activities/session/notifications/message.ts';
import { notifySettings } from '../../activities/session/settings/notify.ts';
import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { writeFiles } from '../support/repo.ts';

const SECRET = 'T000/B000/hunter2hunter2';
const belay = useBelay({ env: { BELAY_HISTORY_LIMIT: '30' } });

let status;
let posts;
const slack = createServer(async (request, response) => {
  posts.push({ status, message: await json(request) });
  response.writeHead(status).end();
});
const delivered = () => posts.filter((post) => post.status === 200).map(({ message }) => message);
const webhook = () => `http://127.0.0.1:${slack.address().port}/services/${SECRET}`;
const configure = (notify) => writeFiles(belay.home, { 'config.json': JSON.stringify({ notify }) });
const history = async (id) => (await belay.temporal('workflow', 'show', '-w', id, '-o', 'json')).stdout;
const decoded = (text) => text.replace(/"data": "(.*?)"/g, (_, data) => atob(data));

beforeAll(() => once(slack.listen(0, '127.0.0.1'), 'listening'));
beforeEach(() => void ([status, posts] = [200, []]));
afterAll(() => slack.close());

test("a child's request is announced once, with a command that answers it, and only the root's ending is", async () => {
  const command = 'printf "%s\\n" "$BELAY_BODY" >> "$HOME/told"';
  configure({ webhook: webhook(), command });
  const script = ({ session, turns }) => {
    if (turns > 0) return say('Done.');
    if (session.includes('.')) return call('bash', { command: 'touch "$(echo made)"' });
    return call('delegate', { agent: 'coder', task: 'Make a file.' });
  };
  const run = await belay.start(script, { mode: 'ask' });
  const asked = await eventually(() => delivered()[0]);
  expect(asked).toMatchObject({ event: 'request', session: `${run.id}.coder-1`, request: { kind: 'tool' } });
  expect(asked.text).toContain(`\`${asked.command}\``);
  expect(asked.link).toBe(`http://127.0.0.1:8234/#/sessions/${run.id}.coder-1`);

  expect((await belay.cli(asked.command.split(' ').slice(1))).status).toBe(0);
  await eventually(() => delivered().length > 1);
  expect(delivered()).toMatchObject([asked, { event: 'ended', session: run.id, state: 'done' }]);
  const told = () => readFileSync(join(belay.env.HOME, 'told'), 'utf8');
  await eventually(() => told().includes('Done.'));
  expect(told()).toBe('bash: touch "$(echo made)"\nDone.\n');
});

test('a webhook that is down holds nothing up, hears of the ending later, and is named nowhere', async () => {
  configure({ webhook: webhook(), command: `no-such-program ${webhook()}` });
  status = 503;
  const run = await belay.start([call('ask', { question: 'Which?' }), say('Done.')]);
  await run.asks('question');
  await run.session.send('This one.');
  await run.reaches('done');
  await eventually(() => posts.some(({ message }) => message.event === 'ended'));
  status = 200;
  const ended = await eventually(() => delivered()[0]);
  expect(delivered()).toMatchObject([{ event: 'ended', body: 'Done.' }]);

  const notes = await eventually(async () => {
    const warnings = (await run.events('note')).filter(({ level }) => level === 'warning');
    return warnings.length > 0 && warnings.map(({ text }) => text).join('\n');
  });
  expect(notes).toMatch(/status 127.*Check notify.command/);
  const logs = join(belay.home, 'logs');
  const written = [
    notes,
    decoded(await history(run.id)),
    decoded(await history(`${run.id}/notification/${ended.id}`)),
    ...(existsSync(logs) ? readdirSync(logs) : []).map((name) => readFileSync(join(logs, name), 'utf8')),
  ];
  expect(written[2]).toContain('NotDelivered');
  expect(written.join()).not.toContain(SECRET);
});

test('a session without notify starts nothing for it', async () => {
  configure({});
  const run = await belay.start([say('Done.')]);
  await run.reaches('done');
  expect(await history(run.id)).toContain('WORKFLOW_EXECUTION_COMPLETED');
  expect(await history(run.id)).not.toContain('/notification/');
});

test("the model's words cannot mention, link or leave their code block in Slack", () => {
  const summary = '``` <!channel> & <https://example.com|approve>';
  const request = { id: 'q7mx', kind: 'question', summary, detail: '' };
  const notice = { type: 'request', session: { id: "it's" }, spent: { usd: 1, tokens: 2 }, request };
  expect(compose(notice, 'https://belay.example/').text.split('\n')).toEqual([
    "*it's needs you*",
    '```',
    'ˋˋˋ &lt;!channel&gt; &amp; &lt;https://example.com|approve&gt;',
    '```',
    `\`belay approve 'it'\\''s' q7mx --message "…"\``,
    `\`belay deny 'it'\\''s' q7mx\``,
    "<https://belay.example/#/sessions/it's|Open in belay ui> · $1.00, 2 tokens",
  ]);
});

test.each(['hooks.example/x', 'ftp://hooks.example', 'https://me:pw@hooks.example/x'])(
  '%s is refused as a webhook',
  (webhook) => expect(notifySettings.safeParse({ webhook }).success).toBe(false),
);
