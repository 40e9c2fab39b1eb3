import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Ledger } from '../../activities/store/ledger.ts';
import { FileStore } from '../../activities/store/file-store.ts';
import { getRecord } from '../../activities/store/sessions.ts';
import { call, reply, say } from '../../src/testing/index.ts';
import { API_KEY, eventually, gate, useBelay } from '../support/belay.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { serve } from '../support/serve.ts';

const belay = useBelay({
  config: { memory: true, permissions: { allow: ['fetch(127.0.0.1)'], deny: ['read(secrets/**)'] } },
});

const skill = (header, body) => `---\n${header}\n---\n${body}\n`;

test('skills load by name, by file, by keyword and by choice, and their scripts run in the sandbox', async () => {
  const repo = makeRepo({
    'db/001.sql': 'select 1;\n',
    '.agents/skills/sql/SKILL.md': skill('description: Migrations.\npaths: "*.sql"', 'SQL-BODY'),
    '.belay/skills/ship/SKILL.md': skill(
      'description: SHIP-DESCRIPTION\ndisable-model-invocation: true',
      'Ship $ARGUMENTS now.',
    ),
    '.claude/skills/bill/SKILL.md': skill('description: Billing.\nkeywords: [invoice]', 'BILL-BODY'),
    '.claude/skills/bill/rates.md': 'RATES',
    '.claude/skills/broken/SKILL.md': 'No header.',
  });
  const user = belay.env.HOME;
  writeFiles(user, {
    '.claude/plugins/greet/SKILL.md': skill('description: Greets.', 'Run ${CLAUDE_SKILL_DIR}/hi.sh'),
    '.claude/plugins/greet/hi.sh': '#!/bin/sh\necho hello from the script\n',
    '.claude/history.txt': 'PRIVATE',
  });
  const script = join(user, '.claude/plugins/greet/hi.sh');
  chmodSync(script, 0o755);
  mkdirSync(join(user, '.claude/skills'));
  symlinkSync('../plugins/greet', join(user, '.claude/skills/greet'));

  const run = await belay.start(
    [
      reply(
        call('skill', { name: 'greet' }),
        call('skill', { name: 'ship' }),
        call('read', { path: join(repo, '.claude/skills/bill/rates.md') }),
        call('read', { path: 'db/001.sql' }),
      ),
      () => {
        writeFiles(belay.home, { 'skills/late/SKILL.md': skill('description: Came late.', 'LATE-BODY') });
        const late = join(belay.home, 'skills/late/SKILL.md');
        return reply(
          call('bash', { command: `${script}; cat ${late} ~/.claude/history.txt` }),
          call('read', { path: 'db/001.sql' }),
        );
      },
      say('Done.'),
      say('Shipped.'),
    ],
    { repo, task: 'Fix the Invoice total.', sandbox: 'on' },
  );
  await run.reaches('done');
  await belay.cli(['send', run.id, '/ship version 2']);
  await eventually(() => run.requests().length === 4);
  await run.reaches('done');

  const [first, second, third, fourth] = run.requests();
  expect(first.system).toContain('- sql: Migrations.');
  expect(first.system).not.toMatch(new RegExp(`BODY|SHIP-DESCRIPTION|${repo}|${user}`));
  expect(first.lastUserText).toContain('BILL-BODY');
  expect(first.text).not.toContain('SQL-BODY');
  expect(second.results.map(({ text }) => text).slice(0, 3)).toEqual([
    expect.stringContaining(`Run ${script}`),
    'Only the user can load ship, by writing /ship.',
    expect.stringContaining('RATES'),
  ]);
  expect(second.lastUserText).toContain('SQL-BODY');
  expect(third.results[0].text).toMatch(/hello from the script.*LATE-BODY/s);
  expect(third.results[0].text).not.toContain('PRIVATE');
  expect(third.lastUserText).toBe('<belay>\nThere are new skills:\n- late: Came late.\n</belay>');
  expect(fourth.lastUserText).toContain('Ship version 2 now.');
  expect(fourth.system).toBe(first.system);

  const why = /broken\/SKILL.md was not loaded: it does not start with a header/;
  expect((await run.events('note')).map(({ text }) => text).join('\n')).toMatch(why);
  expect((await belay.cli(['skills'], { cwd: repo })).stdout).toMatch(why);
});

test('after a compaction a loaded skill is still there, and search finds what was summarised away', async () => {
  const page = `<h1>Manual</h1><p>The zeppelin docks at gate 7.</p>${'<p>Filler text goes on and on.</p>'.repeat(900)}`;
  const server = await serve((_, response) => response.setHeader('content-type', 'text/html').end(page));
  const repo = makeRepo({
    '.belay/config.json': '{ "context": { "compactAt": 9000 } }',
    'src/air.ts': '// Filler\n\n\nexport function dockZeppelin() {}\n',
    'secrets/plans.txt': 'zeppelin dock code 1234\n',
  });
  const run = await belay.start(
    [
      call('skill', { name: 'review' }),
      call('fetch', { url: server.url }),
      call('search', { query: 'where do zeppelins dock' }),
      call('fetch', { url: 'https://docs.example.invalid/page' }),
    ],
    { repo },
  );
  expect(await run.asks('tool')).toMatchObject({ summary: 'fetch https://docs.example.invalid/page' });

  const [, , compacted, last] = run.requests();
  expect(compacted.turns).toBe(0);
  expect(compacted.text).toMatch(/# Skill: review.*The conversation so far has been replaced/s);
  const [{ text }] = last.results;
  expect(text).toContain('== src/air.ts:3\n\nexport function dockZeppelin() {}');
  expect(text).toMatch(/== earlier in this session\n\n?The zeppelin docks at gate 7./);
  expect(text).not.toContain('1234');
});

test('what a session learns reaches the next one, and the result does not wait for it', async () => {
  const repo = makeRepo({ 'AGENTS.md': 'THE-RULES\n' });
  const memory = async (...args) =>
    JSON.parse((await belay.cli(['memory', ...args, '--json'], { cwd: repo })).stdout);
  const old = await memory('add', 'Install with npm.');
  const held = gate();
  const learn = async () => {
    await held.opened;
    return say(JSON.stringify([{ fact: 'Install with pnpm.', replaces: [old.id] }]));
  };
  const first = await belay.start(
    [call('remember', { fact: `Staging takes the key ${API_KEY}.` }), say('Done.')],
    {
      repo,
      task: 'No, use pnpm.',
      purposes: { memory: learn },
    },
  );
  await first.reaches('done');
  held.open();

  const facts = await eventually(async () => {
    const now = await memory();
    return !now.some(({ id }) => id === old.id) && now;
  });
  expect(facts).toMatchObject([
    { text: 'Install with pnpm.', source: `session ${first.id}` },
    { text: 'Staging takes the key [secret].' },
  ]);
  const asked = first.requests({ all: true }).find(({ purpose }) => purpose === 'memory');
  expect(asked.model).toBe('claude-haiku-5-5');
  expect(asked.lastUserText).toMatch(new RegExp(`${old.id}.*<user>\nNo, use pnpm.`, 's'));
  const store = await FileStore.open(join(belay.home, 'store'));
  const rows = await new Ledger(store).rows((await getRecord(store, first.id)).ref.uuid);
  expect(rows.map(({ purpose }) => purpose)).toEqual(['step', 'step', 'memory']);

  await memory('forget', facts[1].id.slice(0, 4));
  const second = await belay.start([call('search', { query: 'install', in: 'memory' }), say('Done.')], {
    repo,
  });
  await second.reaches('done');
  const [{ text, system }] = second.requests();
  expect(text).toMatch(/THE-RULES.*# Memory.*Install with pnpm\./s);
  expect(text).not.toMatch(/with npm|Staging/);
  expect(system).toBe(first.requests()[0].system);
  expect(second.results()[0].text).toMatch(/^== memory \w+, from [\d-]+\nInstall with pnpm\.$/);
});

test("a fact about a session's own changes reaches later sessions only once they are merged", async () => {
  const repo = makeRepo({ 'a.txt': 'one\n' });
  const facts = ['Helpers live in lib/spec.js.', 'The user likes short commits.'];
  const steps = [
    call('write', { path: 'lib/spec.js', content: '' }),
    ...facts.map((fact) => call('remember', { fact })),
    say('Done.'),
  ];
  const { branch } = await (await belay.start(steps, { repo })).reaches('done');
  const factsTold = async () => {
    const run = await belay.start([say('Done.')], { repo });
    await run.reaches('done');
    return facts.filter((fact) => run.requests()[0].text.includes(fact));
  };
  expect(await factsTold()).toEqual(facts.slice(1));
  git(repo, 'merge', '--squash', branch);
  git(repo, 'commit', '--message', 'Add helpers');
  expect(await factsTold()).toEqual(facts);
});
