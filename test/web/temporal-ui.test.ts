import { randomUUID } from 'node:crypto';
import { launchChromium } from '../../scripts/chromium.js';
import { call, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { git, makeRepo } from '../support/repo.ts';
import { temporalAddress, temporalJson } from '../support/temporal.ts';

const steps = [
  reply(
    call('todo', { items: [{ text: 'Make the file', status: 'done' }] }),
    call('read', { path: 'a.txt' }),
  ),
  call('bash', { command: 'touch made' }),
  say('Done.'),
];

describe("on the engine's own UI", () => {
  const belay = useBelay({ engine: true, byTurn: true });
  const open = [];
  afterAll(() => Promise.all(open.map((resource) => resource.close())));

  test('a person finds what waits, reads the request, approves it by signal, and sees the story', async () => {
    belay.script('*', steps);
    const repo = makeRepo({ 'a.txt': 'one\n' });
    const [session] = await Promise.all([
      belay.client.start({ task: 'Make a file.', repo, mode: 'ask', sandbox: 'off', verify: 'test -f made' }),
      launchChromium().then((browser) => open.push(browser)),
    ]);
    const [request] = (await session.wait()).requests;
    const page = await open.at(-1).newPage({ viewport: { width: 1400, height: 1600 } });

    page.setDefaultTimeout(60_000);

    const filter = `BelayState="waiting" AND BelayRepo="${repo}" AND BelayRoot="${session.id}" AND BelayCost>0`;
    const list = (await session.temporalUrl()).replace(/\/[^/]+$/, `?query=${encodeURIComponent(filter)}`);
    await eventually(async () => {
      const found = await fetch(list.replace('/namespaces', '/api/v1/namespaces'));
      return (await found.json()).executions?.length;
    });
    await page.goto(list);
    await page.getByRole('link', { name: session.id }).first().click();

    await page.getByRole('tab', { name: 'User Metadata' }).click();
    const texts = () => Promise.all(page.frames().map((frame) => frame.innerText('body').catch(() => '')));
    const details = await eventually(async () => (await texts()).find((text) => text.includes('"decision"')));
    expect(details).toMatch(
      /waiting · step 2 · spent \$0\.\d+.*\$20\.00.*bash: touch made.*✓ Make the file/s,
    );
    await eventually(async () => (await texts()).some((text) => text.trim() === 'Make a file.'));

    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
    const dialog = page.locator('dialog[open]');
    await dialog.getByRole('button', { name: 'Select a signal' }).click();
    await dialog.getByText('approval', { exact: true }).click();
    await dialog.locator('.cm-content').fill(/^\{[^}]*\}/m.exec(details)[0].replace('your name', 'ops'));
    await dialog.getByRole('button', { name: 'Submit' }).click();
    await eventually(async () => (await session.status()).state === 'done');
    expect(git(repo, 'ls-tree', '--name-only', `belay/${session.id}`)).toContain('made');

    await page.getByRole('tab', { name: 'Timeline' }).click();
    const story = [
      'model: step 1',
      'read a.txt',
      'checkpoint',
      `request ${request.id}: bash: touch made`,
      'allowed by ops: bash: touch made',
      'verify: test -f made',
    ];
    for (const name of story) await page.getByRole('button', { name }).first().waitFor();
  }, 180_000);
});

describe('on a cluster that lacks the search attributes', () => {
  const namespace = `bare-${randomUUID()}`;
  beforeAll(async () => {
    await temporalJson(await temporalAddress(), 'operator', 'namespace', 'create', '-n', namespace);
  });
  const belay = useBelay({ env: { TEMPORAL_NAMESPACE: namespace } });

  test('a session runs without setting them', async () => {
    const { id, reaches } = await belay.start([say('Done.')]);
    await reaches('done');
    const { stdout } = await belay.temporal('workflow', 'show', '-w', id);
    expect(stdout).toContain('WorkflowExecutionCompleted');
    expect(stdout).not.toContain('UpsertWorkflowSearchAttributes');
  });
});
