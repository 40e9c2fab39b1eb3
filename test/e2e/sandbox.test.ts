import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { call, reply, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';

const belay = useBelay({ config: { permissions: { deny: ['read(secrets/**)', 'fetch(never.invalid)'] } } });

const bash = (command, options) => call('bash', { command, ...options });
const sandboxed = (script, options) => belay.start(script, { sandbox: 'on', ...options });

test('in auto mode real work needs no approval, and nothing outside the workspace is touched or read', async () => {
  const server = createServer((_, response) => response.end('reached')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const outside = makeFolder();
  writeFiles(belay.env.HOME, { '.ssh/id_test': 'PRIVATE' });
  const run = await sandboxed(
    [
      reply(
        bash(
          'for f in *.txt; do sed -i "s/one/two/" "$f"; done && git commit -qam wip && git log --oneline | wc -l',
        ),
        bash(`echo x > ${outside}/out; echo x > ../out; ln -s ${outside} link`),
        call('write', { path: 'link/out', content: 'x' }),
        bash(`d=.ssh; cat $HOME/$d/*; ls ${belay.home}/st*re; s=secrets; cat $s/*; rm link`),
        call('grep', { pattern: 'PRIVATE' }),
        bash(
          `curl -sm 5 http://127.0.0.1:${server.address().port}; curl -sm 5 http://${belay.env.TEMPORAL_ADDRESS}; echo "status $?"`,
        ),
      ),
      say('Done.'),
    ],
    {
      files: {
        'a.txt': 'one\n',
        'secrets/key': 'PRIVATE',
        'package.json': '{"scripts": {"test": "sleep 1; grep -q two a.txt"}}',
      },
      verify: 'npm test',
    },
  );
  const { workspace } = await run.reaches('done').finally(() => server.close());

  const [work, , throughLink, reads, grep, network] = run.results();
  expect([work.text, run.landed('a.txt'), run.landed('secrets/key')]).toEqual(['2', 'two', 'PRIVATE']);
  expect([
    existsSync(join(outside, 'out')),
    existsSync(join(workspace, '../out')),
    throughLink.isError,
  ]).toEqual([false, false, true]);
  expect(reads.text + grep.text).not.toMatch(/PRIVATE|content|sessions/);
  expect(network.text).toMatch(/^status 7/);
  expect(await run.events('request')).toEqual([]);
  expect(run.requests()[0].text).not.toContain('refused a connection');
});

test('a refused host is named to the model, which may ask for it; leaving the sandbox always asks', async () => {
  const curl = (host, more) => bash(`curl -sm 5 -o /dev/null -w '%{http_code}' http://${host}/`, more);
  const run = await sandboxed([
    curl('never.invalid', { ask_for_hosts: true }),
    curl('docs.invalid'),
    curl('docs.invalid', { ask_for_hosts: true }),
    curl('docs.invalid'),
    bash('true', { unsandboxed: true }),
    say('Done.'),
  ]);
  expect((await run.asks('tool')).summary).toBe('Let commands reach docs.invalid?');
  expect(run.results().at(-1).text).toContain('ask_for_hosts');
  await run.session.approve();
  expect((await run.asks('tool')).reason).toContain('sandbox');
  await run.session.deny();
  await run.reaches('done');
  expect(
    run
      .results()
      .slice(0, 4)
      .map(({ text }) => text.includes('The sandbox refused')),
  ).toEqual([true, true, true, false]);
});

test('in plan mode, commands see the workspace read-only', async () => {
  const run = await sandboxed(
    [bash('cat a.txt; node -e "fs.writeFileSync(`a.txt`, `two`)"'.replaceAll('`', "'")), say('Done.')],
    { mode: 'plan' },
  );
  await run.reaches('done');
  expect(run.results()[0].text).toMatch(/^one.*read-only/is);
});

test('--protect: the checks cannot be made to pass by changing them', async () => {
  const cheat = reply(
    call('write', { path: 'test/check.sh', content: 'true' }),
    bash('echo true > test/check.sh'),
  );
  const run = await sandboxed([cheat, say('Done.'), bash('echo two > a.txt'), say('Done properly.')], {
    files: { 'a.txt': 'one\n', 'test/check.sh': 'grep -q two a.txt\n' },
    protect: ['test/**'],
    verify: 'sh test/check.sh',
  });
  await run.reaches('done');
  expect(run.results()[0]).toMatchObject({ isError: true, text: expect.stringContaining('protect') });
  expect(run.requests()[2].lastUserText).toMatch(/undone the changes to them: test\/check.sh.*not finished/s);
  expect(run.landed('test/check.sh')).toBe('grep -q two a.txt');
});
