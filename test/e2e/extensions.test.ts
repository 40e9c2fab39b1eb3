import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { belayHome, packageFile } from '../../activities/system/home.ts';
import { markAsOutside } from '../../activities/system/outside.ts';
import { identify, isAlive } from '../../activities/system/process.ts';
import { trustRepo } from '../../src/config/trust.ts';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';

const SHELL_TOKEN = 'token-from-the-shell';
const WRITTEN_TOKEN = 'token-written-in-the-file';
const OPENAI_MODEL = { provider: 'openai', prices: { input: 1, output: 10 } };

const belay = useBelay({ config: { models: { local: OPENAI_MODEL } } });

const node = (path, ...args) => ({ command: process.execPath, args: [packageFile(path), ...args] });
const real = (name, ...args) =>
  node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
const lines = (folder, name) =>
  existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8').trim().split('\n') : [];
const isRunning = (pid) => !!identify(Number(pid)) && isAlive(identify(Number(pid)));
const notes = async (run) => (await run.events('note')).map(({ text }) => text).join('\n');
const ok = (text) => ({ isError: false, text: expect.stringContaining(text) });
const error = (pattern) => ({ isError: true, text: expect.stringMatching(pattern) });

async function trusted(config, files = {}) {
  const repo = makeRepo({ 'a.txt': 'one\n', ...files });
  writeFiles(repo, { '.belay/config.json': JSON.stringify(config) });
  await trustRepo(belayHome(belay.env), repo);
  return repo;
}

function everythingStored() {
  return ['store', 'logs', 'runners']
    .flatMap((name) => readdirSync(join(belay.home, name), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');
}

describe('MCP', () => {
  test('real servers work over stdio and HTTP, under the permission rules, and their secrets are stored nowhere', async () => {
    const http = spawn(process.execPath, [packageFile('test/support/mcp/over-http.js'), SHELL_TOKEN]);
    const url = `http://127.0.0.1:${Number((await once(http.stdout, 'data'))[0])}/mcp`;
    const mcpServers = {
      files: real('filesystem', '.'),
      all: {
        ...real('everything'),
        env: { A_TOKEN: WRITTEN_TOKEN, PLAIN: '${MY_TOKEN}', LEVEL: '${LEVEL:-info}' },
      },
      web: { type: 'http', url, headers: { Authorization: 'Bearer ${MY_TOKEN}' } },
      locked: { type: 'http', url },
    };
    const permissions = { allow: ['mcp__all', 'mcp__web'], deny: ['mcp__all__echo'] };
    const repo = await trusted({ permissions }, { '.mcp.json': JSON.stringify({ mcpServers }) });
    belay.script('real-servers', [
      reply(
        call('mcp__web__get-sum', { a: 2, b: 3 }),
        call('mcp__all__get-env'),
        call('mcp__all__get-tiny-image'),
        call('mcp__all__echo', { message: 'hi' }),
        call('mcp__all__get-sum', { a: 'two' }),
        call('mcp__files__write_file', { path: 'made.txt', content: 'by a server' }),
      ),
      say('Done.'),
    ]);
    try {
      const args = ['run', 'Use them.', '--id', 'real-servers', '--detach', '--sandbox', 'off'];
      expect(await belay.cli(args, { cwd: repo, env: { MY_TOKEN: SHELL_TOKEN } })).toMatchObject({
        status: 0,
      });
      const run = await belay.follow('real-servers', repo);
      expect((await run.asks('tool')).detail).toContain('by a server');
      await run.session.approve();
      await run.reaches('done');

      expect(run.results()).toEqual([
        ok('is 5'),
        {
          isError: false,
          text: expect.stringMatching(/"A_TOKEN": "\[secret\]",\s+"PLAIN": "\[secret\]",\s+"LEVEL": "info"/),
        },
        ok('An image: image/png'),
        error(/rule mcp__all__echo denies/),
        error(/expected number/),
        ok('made.txt'),
      ]);
      expect(run.results()[1].text).not.toContain('ANTHROPIC_API_KEY');
      expect(JSON.stringify(run.requests()[1].messages)).toContain('"type":"image"');
      expect(run.landed('made.txt')).toBe('by a server');
      expect(existsSync(join(repo, 'made.txt'))).toBe(false);
      expect(await notes(run)).toMatch(/without the MCP server locked.*refused the credentials/);
      expect(everythingStored()).not.toMatch(new RegExp(`${SHELL_TOKEN}|${WRITTEN_TOKEN}`));
    } finally {
      http.kill();
    }
  });

  test('a server that is odd, mute, dead or down costs only its own calls, and the tool list stays as it was', async () => {
    const [folder, muteFolder] = [makeFolder(), makeFolder()];
    writeFiles(muteFolder, { mute: '' });
    const mcpServers = {
      odd: {
        ...node('test/support/mcp/awkward.js', folder),
        env: { API_TOKEN: WRITTEN_TOKEN },
        timeout: 1000,
      },
      mute: { ...node('test/support/mcp/awkward.js', muteFolder), startupTimeout: 1000 },
      absent: { command: 'no-such-program' },
    };
    const run = await belay.start(
      [
        ({ tools }) =>
          reply(
            call(tools.find((name) => name.includes('very'))),
            call('mcp__odd__either', { id: 'x' }),
            call('mcp__odd__broken_image'),
            call('mcp__odd__pay'),
            call('mcp__odd__crash'),
          ),
        () => {
          writeFiles(folder, { down: '' });
          return call('mcp__odd__either');
        },
        fault.overflow(),
        () => {
          rmSync(join(folder, 'down'));
          return call('mcp__odd__either');
        },
        say('Done.'),
      ],
      { repo: await trusted({ mcpServers, permissions: { allow: ['mcp__odd'] } }) },
    );
    await run.reaches('done');

    const [first, ...later] = run.requests();
    expect(later[0].results).toEqual([
      ok('very.long_long_'),
      { isError: false, text: markAsOutside('the MCP server odd', 'either answers').text },
      ok('damaged'),
      error(/did not answer within 1 s.*outcome is unknown/s),
      error(/exited.*outcome is unknown/s),
    ]);
    expect(later[1].results).toEqual([error(/Not run.*No database\. The token was \[secret\]/s)]);
    expect(later[3].results).toEqual([ok('either answers')]);
    for (const { body } of later) expect(body.tools).toEqual(first.body.tools);
    const warnings = await notes(run);
    expect(warnings).toContain('mcp__odd__hopeless is left out');
    expect(warnings).toMatch(/without the MCP server mute.*did not answer/);
    expect(warnings).toMatch(/without the MCP server absent.*no-such-program/s);
    expect(warnings).toContain('keeps the tools that it last got from the MCP server odd');
    await eventually(() => ![...lines(folder, 'pids'), ...lines(muteFolder, 'pids')].some(isRunning));
  });
});

test('after the worker is killed, only calls that are declared safe are made again, hooks are not, and no process is left', async () => {
  const folder = makeFolder();
  const tools = `
    import { appendFileSync, existsSync } from 'node:fs';
    import * as z from 'zod';
    const tool = (name, idempotent) => ({
      name, idempotent, description: name, input: z.object({}),
      run(_, { idempotencyKey }) {
        const isFirst = !existsSync('${folder}/' + name);
        appendFileSync('${folder}/pids', process.pid + '\\n');
        appendFileSync('${folder}/' + name, idempotencyKey + '\\n');
        return isFirst ? new Promise(() => setInterval(() => {}, 1000)) : 'again';
      },
    });
    export default [tool('charge', false), tool('upsert', true)];`;
  const config = {
    mcpServers: { odd: node('test/support/mcp/awkward.js', folder) },
    tools: ['tools.mjs'],
    hooks: { PreToolUse: [{ hooks: [{ command: `echo ran >> ${folder}/hooks` }] }] },
    permissions: { allow: ['mcp__odd', 'charge', 'upsert'] },
  };
  const repo = await trusted(config, { 'tools.mjs': tools });
  const names = ['mcp__odd__pay', 'mcp__odd__look', 'charge', 'upsert'];
  const runs = await Promise.all(names.map((name) => belay.start([call(name), say('Done.')], { repo })));
  await eventually(() => ['calls', 'charge', 'upsert'].flatMap((name) => lines(folder, name)).length === 4);

  await belay.killWorker();
  await eventually(() => !lines(folder, 'pids').some(isRunning));
  belay.startWorker();
  await Promise.all(runs.map((run) => run.reaches('done')));

  const unknown = error(/outcome is unknown/);
  expect(runs.flatMap((run) => run.results())).toEqual([unknown, ok('look answers'), unknown, ok('again')]);
  expect(lines(folder, 'calls').sort()).toEqual(['look', 'look', 'pay']);
  const [key] = lines(folder, 'upsert');
  expect(lines(folder, 'upsert')).toEqual([key, key]);
  expect(lines(folder, 'charge')).toEqual([expect.not.stringContaining(key)]);
  expect(lines(folder, 'hooks')).toHaveLength(4);
});

test('custom tools get checked input, and their failures are results', async () => {
  const faulty = `
    import * as z from 'zod';
    const tool = (name, run, more) => ({ name, description: name, input: z.object({}), run, ...more });
    export default [
      tool('throws', () => { throw new Error('No such customer'); }),
      tool('spins', () => { for (;;); }, { timeoutMs: 100 }),
      tool('read', () => 'an impostor'),
    ];`;
  const repo = await trusted(
    {
      tools: ['tools.mjs', 'faulty.mjs', 'absent.mjs'],
      permissions: { allow: ['*_ticket*', 'throws', 'spins'] },
    },
    { 'tools.mjs': readFileSync(packageFile('examples/tools.js'), 'utf8'), 'faulty.mjs': faulty },
  );
  const calls = [
    call('write', { path: 'tools.mjs', content: "throw new Error('the copy in the workspace')" }),
    call('file_ticket', { title: '' }),
    call('file_ticket', { title: 'Flaky test' }),
    call('count_tickets'),
    call('throws'),
    call('spins'),
  ];
  const run = await belay.start([reply(...calls), say('Done.')], { repo });
  await run.reaches('done');
  expect(run.results().slice(1)).toEqual([
    error(/schema of file_ticket.*title/s),
    ok('Filed: Flaky test'),
    ok('{"tickets":1}'),
    error(/No such customer/),
    error(/more than 0.1 s.*outcome is unknown/s),
  ]);
  expect(await notes(run)).toMatch(/without the module absent.mjs.*no file.*tool read of .* is left out/s);
});

test('rules and hooks judge each path of a grep, and an approval opens only the path that asked', async () => {
  const guard = `if grep -q '"path":"guarded.txt"'; then echo 'Not that one.' >&2; exit 2; fi`;
  const config = {
    hooks: { PreToolUse: [{ matcher: 'Grep', hooks: [{ command: guard }] }] },
    permissions: { deny: ['read(denied.txt)'], ask: ['read(asked.txt)', 'read(src/private.txt)'] },
  };
  const names = ['guarded.txt', 'denied.txt', 'asked.txt', 'src/open.txt', 'src/private.txt'];
  const repo = await trusted(config, Object.fromEntries(names.map((name) => [name, 'needle\n'])));
  const greps = names.slice(0, 3).map((name) => call('grep', { pattern: 'needle', paths: ['src', name] }));
  const run = await belay.start([...greps, say('Done.')], { repo });
  await run.asks('tool');
  await run.session.approve();
  await run.reaches('done');
  expect(run.results().map(({ text }) => text)).toEqual([
    expect.stringContaining('Not that one.'),
    expect.stringMatching(/^Not allowed.*denied.txt/),
    'asked.txt:1:needle\nsrc/open.txt:1:needle',
  ]);
});

test.each([false, true])("a hook's paths agree with its folder (unsandboxed: %s)", async (unsandboxed) => {
  const command = `node -p 'const { cwd, tool_input } = JSON.parse(fs.readFileSync(0)); cwd + "\\n" + tool_input.file_path' >&2; echo "$CLAUDE_PROJECT_DIR" >&2; exit 2`;
  const repo = await trusted({
    hooks: { PreToolUse: [{ matcher: 'Read', hooks: [{ command, unsandboxed }] }] },
  });
  const reads = ['a.txt', join(repo, 'a.txt')].map((path) => call('read', { path }));
  const run = await belay.start([reply(...reads), say('Done.')], { repo, sandbox: 'on' });
  await run.reaches('done');
  const top = unsandboxed ? run.workspace : repo;
  const seen = [top, join(top, 'a.txt'), top];
  expect(run.results().map(({ text }) => text.split('\n').slice(1))).toEqual([seen, seen]);
});

test('hooks block, ask, format, report and send the work back', async () => {
  const on = (matcher, command, more) => ({ matcher, hooks: [{ type: 'command', command, ...more }] });
  const asks = {
    hookSpecificOutput: { permissionDecision: 'ask', permissionDecisionReason: 'New files need a look.' },
  };
  const hooks = {
    PreToolUse: [
      on('Bash', `if grep -q '"tool_name":"Bash".*rm -rf'; then echo 'Use the bin.' >&2; exit 2; fi; exit 1`),
      on('Write', `echo noise >&2; echo '${JSON.stringify(asks)}'`),
      on('glob', 'sleep 60', { timeout: 0.1 }),
    ],
    PostToolUse: [
      on(
        'Edit|Write',
        `f=$(node -p 'JSON.parse(fs.readFileSync(0)).tool_input.file_path'); echo formatted >> "$f"`,
      ),
      on('edit', 'echo "a.txt(1): type error"; exit 1'),
      on('Read', 'echo seen > "$CLAUDE_PROJECT_DIR/seen.txt"'),
    ],
    Stop: [
      on('', `grep -q '"stop_hook_active":true' || { echo 'Add a changelog.'; exit 2; }; echo 1 > stamp.txt`),
    ],
  };
  const run = await belay.start(
    [
      call('read', { path: 'a.txt' }),
      reply(
        call('bash', { command: 'rm -rf a.txt' }),
        call('bash', { command: 'echo fine' }),
        call('glob', { pattern: '*' }),
        call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' }),
        call('write', { path: 'b.txt', content: 'new\n' }),
      ),
      say('Done.'),
      say('Done now.'),
    ],
    { repo: await trusted({ hooks }), sandbox: 'on' },
  );
  expect((await run.asks('tool')).reason).toContain('New files need a look.');
  await run.session.approve();
  expect((await run.reaches('done')).result).toMatch(/^Done\..*Done now\.$/s);

  expect(run.results().slice(1)).toEqual([
    error(/blocked this call.\nUse the bin./),
    ok('fine'),
    error(/Not run.*ran out of time/),
    ok('a.txt(1): type error'),
    ok('b.txt'),
  ]);
  const afterRead = (await run.session.checkpoints()).find(({ step }) => step === 1);
  expect(git(run.workspace, 'show', `${afterRead.checkpoint}:seen.txt`)).toBe('seen');
  expect(run.requests()[3].lastUserText).toContain('Add a changelog.');
  expect(['a.txt', 'b.txt', 'stamp.txt'].map(run.landed)).toEqual(['two\nformatted', 'new\nformatted', '1']);
  expect(await notes(run)).toContain('exited with status 1, which blocks nothing');
});

test('a session on the OpenAI-compatible provider uses tools, outlasts a fault, compacts, and is priced', async () => {
  const run = await belay.start(
    [
      reply(call('read', { path: 'a.txt' }), call('bash', { command: 'seq 3000' })),
      fault.status(503, { retryAfter: 0 }),
      call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' }),
      fault.overflow(),
      say('Done.'),
    ],
    { model: 'local' },
  );
  const { spent } = await run.reaches('done');
  const requests = run.requests({ all: true });
  expect(run.landed('a.txt')).toBe('two');
  expect(requests.filter(({ body }) => !body.stream_options)).toEqual([]);
  expect(await run.events('retry')).toHaveLength(1);
  expect(await run.events('compacted')).toHaveLength(1);
  expect(run.requests().at(-1).text).toContain('A summary of the work.');
  const sum = (field) => requests.reduce((total, { usage }) => total + usage[field], 0);
  const input = sum('input') + sum('cacheRead') + sum('cacheWrite');
  expect(spent.tokens).toBe(input + sum('output'));
  expect(spent.usd).toBeCloseTo((input + 10 * sum('output')) / 1e6, 6);
});

describe('the examples', () => {
  const example = (name, id, cwd) =>
    promisify(execFile)(process.execPath, [packageFile(`examples/${name}`), id, 'Do it.'], {
      cwd,
      env: belay.env,
    });

  test('a program starts, watches and answers a session', async () => {
    const repo = makeRepo({ 'a.txt': 'one\n' });
    const edit = call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' });
    belay.script('supervised', [reply(edit, call('bash', { command: 'rm a.txt' })), say('Done.')]);
    expect((await example('supervise.js', 'supervised', repo)).stdout).toBe(
      'edit a.txt\ndone: belay/supervised\n',
    );
    expect(git(repo, 'show', 'belay/supervised:a.txt')).toBe('two');
  });

  test('a program embeds a worker, and ends when it has stopped it', async () => {
    await belay.killWorker();
    belay.script('embedded', [say('It holds one file.')]);
    const repo = await trusted({ mcpServers: { odd: node('test/support/mcp/awkward.js', makeFolder()) } });
    const { stdout } = await example('embedded-worker.js', 'embedded', repo);
    expect(stdout).toContain('done: It holds one file.');
  });
});
