import { readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { makeFolder, makeRepo } from '../support/repo.ts';
import { openTerminal } from './tmux.ts';

const belay = useBelay();
const terminals = [];
afterEach(() => terminals.splice(0).forEach((terminal) => terminal.close()));

function open(args, cwd) {
  // Ink draws nothing where it sees CI, unless Belay hides that from it.
  terminals.push(openTerminal(args, { cwd, env: { ...belay.env, CI: 'true' } }));
  return terminals.at(-1);
}

/** A digit that comes too soon after the request is typed, not obeyed. So this tries until it is taken. */
async function allow(terminal, heading, digit = '1') {
  await terminal.shows(heading);
  const isTyped = () => terminal.screen().includes(`│ > ${digit} `);
  await eventually(async () => {
    terminal.press(digit);
    await eventually(() => isTyped() || !terminal.screen().includes(heading));
    if (!isTyped()) return true;
    terminal.press('C-u');
    await eventually(() => !isTyped());
    return false;
  });
}

test('bare `belay` holds a whole conversation, which `attach` takes up again', async () => {
  const id = `chat-${process.pid}-${Date.now()}`;
  const skill = '---\nname: tidy\ndescription: Tidies the code\n---\nSweep the floor.\n';
  const repo = makeRepo({ 'a.txt': 'broken\n', '.belay/skills/tidy/SKILL.md': skill });
  belay.script(id, [
    reply(
      say('I will **fix** it.\x1b[2J'),
      call('edit', { path: 'a.txt', old_string: 'broken', new_string: '直った' }),
    ),
    call('bash', {
      command: 'touch ran; echo "CI=$CI NODE_ENV=$NODE_ENV"; until [ -e never ]; do sleep 0.1; done',
    }),
    say('Left it.'),
    fault.hang(
      say('Half of this reply is on the screen before the rest of it has been written.'),
      gate().opened,
    ),
    say('Tidied.'),
  ]);
  const terminal = open(['--id', id, '--sandbox', 'off'], repo);
  await terminal.shows('ask mode');
  await terminal.shows('What should Belay do?');
  expect(await belay.client.list()).toEqual([]);

  terminal.paste('Fix a.txt\nand check it');
  terminal.press('Enter');
  await terminal.shows('+直った');
  const run = await belay.follow(id, repo);
  expect(run.requests()[0].text).toContain('Fix a.txt\nand check it');
  expect(terminal.history()).toContain('I will fix it.\\u{1b}[2J');
  await allow(terminal, '? edit a.txt');
  await terminal.shows('? bash: touch');
  expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toBe('直った\n');

  await allow(terminal, '? bash: touch');
  await terminal.shows('│ CI=1 NODE_ENV=\n');
  terminal.resize(44, 20);
  await terminal.shows(`\n╭${'─'.repeat(42)}╮\n│ > Type to steer`);
  expect(terminal.screen().match(/╭/g)).toHaveLength(1);
  terminal.press('Escape');
  await terminal.shows('Paused');
  terminal.say('Leave it');
  await terminal.shows('✓ Done');

  terminal.say('/diff');
  await terminal.shows('+++ b/a.txt');
  terminal.say('/budget 7');
  await terminal.shows('From your next message on');
  terminal.say('/tidy the attic');
  await terminal.shows('Half of this');
  await terminal.shows('of $7.00');
  expect(run.requests().at(-1).text).toContain('Sweep the floor.');
  terminal.press('C-c');
  await terminal.shows('exit status 0');
  expect(terminal.screen()).toContain('Detached');

  const again = open(['attach', id], repo);
  await again.shows('Half of this');
  await run.session.send('Finish now', { interrupt: true });
  await again.shows('Tidied.\n\n✓ Done');
  expect(again.history()).toContain('> Fix a.txt\n  and check it');
  expect(again.history()).not.toContain('Half of this');
  again.press('C-d');
  await again.shows('exit status 0');
});

test('files complete, commands run, edits are allowed at once, the mode switches, and `-c` comes back', async () => {
  const id = `keys-${process.pid}-${Date.now()}`;
  const repo = makeRepo({ 'sub/my nötes.md': 'The first secret.\n' });
  const link = join(makeFolder(), 'link');
  symlinkSync(join(repo, 'sub'), link);
  const write = (path) => call('write', { path, content: `Text of ${path}\n` });
  belay.script(id, [
    write('one.txt'),
    write('two.txt'),
    say('Wrote both.'),
    write('three.txt'),
    call('propose_plan', { plan: 'Write a third.' }),
    say('Planned.'),
  ]);
  const tooEarly = open(['--continue'], repo);
  const terminal = open(['--id', id, '--sandbox', 'off', '--no-in-place', '--mode', 'plan'], repo);
  await tooEarly.shows('There is no session in');
  await terminal.shows('plan mode');
  terminal.press('BTab');
  await terminal.shows('ask mode');
  terminal.say('!echo $((6 * 7)); sleep 600');
  await terminal.shows('│ 42');
  terminal.press('C-c');
  await terminal.shows('interrupted. The agent gets this');
  terminal.press('Read @nöt');
  await terminal.shows('▸ sub/my nötes.md');
  terminal.press('Tab', 'Enter');

  await terminal.shows('4 Allow all edits');
  await allow(terminal, '? write one.txt', '4');
  await terminal.shows('✓ Done');
  const run = await belay.follow(id, repo);
  const first = JSON.stringify(run.requests()[0].body.messages);
  for (const text of ['The first secret.', 'sleep 600\\n42', 'The user approves each edit'])
    expect(first).toContain(text);
  terminal.press('C-d');
  await terminal.shows('exit status 0');

  const again = open(['-c'], link);
  await again.shows('Wrote both.');
  again.press('BTab', 'BTab', 'Go on from @tw');
  await again.shows('▸ two.txt');
  again.press('Enter', 'Enter');
  await again.shows('? Approve the plan?');
  expect(again.screen()).toContain('plan mode');
  const last = run.requests().at(-1).body;
  expect(last.tools.map(({ name }) => name)).toContain('propose_plan');
  expect(JSON.stringify(last.messages)).toMatch(
    /@two\.txt\\n[^"]*Text of two\.txt.*In plan mode that is refused/,
  );
  again.press('BTab');
  await eventually(async () => (await run.session.status()).mode === 'ask');
});

test('without a terminal, a conversation is refused with what to use instead', async () => {
  expect(await belay.cli(['--mode', 'auto'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('belay run'),
  });
});

test('commands that do not draw load neither Ink nor the editor protocol', () => {
  const sources = new Map(
    readdirSync(packageFile('dist'))
      .filter((name) => name.endsWith('.js'))
      .map((name) => [`./${name}`, readFileSync(packageFile(`dist/${name}`), 'utf8')]),
  );
  const loaded = new Set(['./belay.js']);
  for (const name of loaded) {
    for (const [, imported] of sources.get(name)?.matchAll(/^(?:import|import .* from|\} from) "(.+)";$/gm) ??
      [])
      loaded.add(imported);
  }
  expect(loaded).toContain('node:fs');
  expect([...loaded].filter((name) => /^(ink|react|marked|@agentclientprotocol)/.test(name))).toEqual([]);
});
