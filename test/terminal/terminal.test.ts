import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { makeRepo } from '../support/repo.ts';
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
async function allow(terminal, heading) {
  await terminal.shows(heading);
  const isTyped = () => terminal.screen().includes('│ > 1 ');
  await eventually(async () => {
    terminal.press('1');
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
