import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { PROTOCOL_VERSION, client, ndJsonStream } from '@agentclientprotocol/sdk';
import { packageFile } from '../../activities/system/home.ts';
import { changeContent, promptText } from '../../src/acp/content.ts';
import { askedCall, replyUpdates } from '../../src/acp/updates.ts';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { makeFolder, makeRepo } from '../support/repo.ts';

const belay = useBelay();
const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill()));

/** The SDK's own client, driving the built `belay acp`. `choose` picks an option's kind for each request. */
async function openEditor(choose) {
  const child = spawn(process.execPath, [packageFile('dist/belay.js'), 'acp', '--sandbox', 'off'], {
    env: belay.env,
  });
  children.push(child);
  const [updates, asked] = [[], []];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      asked.push(params);
      const kind = await choose(params);
      return {
        outcome: {
          outcome: 'selected',
          optionId: params.options.find((option) => option.kind === kind).optionId,
        },
      };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const { agentCapabilities } = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
  expect(agentCapabilities).toMatchObject({ loadSession: true });
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    agent,
    asked,
    of,
    text: (kind = 'agent_message_chunk') =>
      of(kind)
        .map(({ content }) => content.text)
        .join(''),
    /** A call, with all its updates applied. */
    call: (id) => Object.assign({}, ...updates.filter(({ toolCallId }) => toolCallId === id)),
    prompt: async (sessionId, text, ...rest) =>
      (await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...rest] }))
        .stopReason,
    async quit() {
      child.stdin.end();
      return (await once(child, 'exit'))[0];
    },
  };
}

test('an editor drives a session, which outlives it and is loaded again', async () => {
  const cwd = realpathSync(makeRepo({ 'a.txt': 'one\nbroken\n' }));
  const path = join(cwd, 'a.txt');
  const editor = await openEditor(({ toolCall }) =>
    toolCall.kind === 'edit' ? 'allow_once' : gate().opened,
  );
  const { sessionId, modes } = await editor.agent.request('session/new', { cwd, mcpServers: [] });
  expect(modes.currentModeId).toBe('ask');
  belay.script(sessionId, [
    {
      ...reply(
        say('Fixing it.'),
        call('todo', { items: [{ text: 'Fix it', status: 'done' }] }),
        call('edit', { path: 'a.txt', old_string: 'broken', new_string: 'fixed' }),
      ),
      thinking: 'It is broken.',
    },
    call('ask', { question: 'Anything else?', options: ['No'] }),
    say('All done.'),
    fault.hang(say('Half of this reply arrives before the editor cancels the rest of it.'), gate().opened),
    call('bash', { command: 'rm a.txt' }),
    say('I kept it.'),
  ]);

  const selection = { type: 'resource', resource: { uri: `file://${path}#L2:2`, text: 'broken' } };
  expect(await editor.prompt(sessionId, 'Fix', selection)).toBe('end_turn');
  const run = await belay.follow(sessionId, cwd);
  expect(run.requests()[0].text).toContain('a.txt:2-2, as the editor has it:\n```\nbroken\n```');
  expect(editor.text('agent_thought_chunk')).toBe('It is broken.');
  expect(editor.text()).toMatch(/Fixing it\..*Anything else\?\n\n- No/s);
  expect(editor.of('plan')).toMatchObject([{ entries: [{ content: 'Fix it', status: 'completed' }] }]);
  const diff = { type: 'diff', path, oldText: 'one\nbroken\n', newText: 'one\nfixed\n' };
  const [{ toolCall }] = editor.asked;
  expect(toolCall.content[0]).toEqual(diff);
  expect(editor.call(toolCall.toolCallId)).toMatchObject({
    status: 'completed',
    content: [diff],
    locations: [{ path }],
  });
  expect(editor.of('tool_call').filter(({ kind }) => kind === 'edit')).toHaveLength(1);
  expect(readFileSync(path, 'utf8')).toBe('one\nfixed\n');

  expect(await editor.prompt(sessionId, 'No')).toBe('end_turn');
  expect(editor.text()).toMatch(/All done\.$/);
  expect(editor.of('usage_update').at(-1).cost.amount).toBeGreaterThan(0);
  expect(editor.of('available_commands_update')[0].availableCommands.map(({ name }) => name)).toContain(
    'diff',
  );
  await editor.prompt(sessionId, '/diff');
  expect(editor.text()).toContain('-broken\n+fixed');

  const cancelled = editor.prompt(sessionId, 'Talk');
  await eventually(() => editor.text().includes('Half of'));
  await editor.agent.notify('session/cancel', { sessionId });
  expect(await cancelled).toBe('cancelled');
  await run.reaches('paused');

  editor.prompt(sessionId, 'Remove it').catch(() => {});
  await eventually(() => editor.asked.length === 2);
  expect(editor.of('user_message_chunk')).toEqual([]);
  expect(await editor.quit()).toBe(0);
  await run.asks('tool');

  const next = await openEditor(() => 'reject_once');
  expect((await next.agent.request('session/list', { cwd })).sessions).toMatchObject([{ sessionId }]);
  await next.agent.request('session/load', { sessionId, cwd, mcpServers: [] });
  expect(next.text('user_message_chunk')).toMatch(/^Fix.*NoTalkRemove it$/s);
  expect(next.text()).toMatch(/Fixing it\..*All done\./s);
  await eventually(() => next.text().endsWith('I kept it.'));
  expect(next.asked.map(({ toolCall }) => toolCall.title)).toEqual(['bash: rm a.txt']);
  expect(await run.events('decision')).toMatchObject([{ by: 'tester' }, {}, { decision: 'deny' }]);

  const refusal = (method, params) => next.agent.request(method, params).catch(({ message }) => message);
  expect(await refusal('session/set_mode', { sessionId, modeId: 'wild' })).toMatch(/no mode wild/);
  expect(await refusal('session/load', { sessionId: 'nobody', cwd, mcpServers: [] })).toMatch(/no session/);
  expect(await refusal('session/new', { cwd: makeFolder(), mcpServers: [] })).toMatch(/git/);
});

test('a linked file is mentioned, and a selection cannot close its fence', () => {
  const blocks = [
    { type: 'text', text: 'Compare ' },
    { type: 'resource_link', name: 'b', uri: 'file:///repo/src/b.ts#L3-L9' },
    { type: 'resource', resource: { uri: 'file:///else/my%20notes.md', text: '```js' } },
  ];
  expect(promptText(blocks, '/repo')).toBe(
    'Compare @src/b.ts:3-9 /else/my notes.md\n\n/else/my notes.md, as the editor has it:\n````\n```js\n````',
  );
});

test('only a whole patch of an edit is shown as a diff', () => {
  const patch = '--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1,2 @@\n+a\n+b\n';
  expect(changeContent(patch, '/repo').content).toEqual([
    { type: 'diff', path: '/repo/new.txt', oldText: null, newText: 'a\nb\n' },
  ]);
  expect(changeContent(patch.replace('+a', '…'), '/repo').content).toMatchObject([{ type: 'content' }]);
  const command = { id: 'q', kind: 'tool', summary: 'bash: --- /dev/null', detail: patch };
  expect(askedCall(command, '/repo').content).toMatchObject([{ type: 'content' }]);
});

test('a reply that is retried says so, since sent text cannot be taken back', () => {
  const sent = { attempt: 'a', thinking: '', text: 'Hel' };
  const texts = (attempt) =>
    replyUpdates(sent, { attempt, thinking: '', text: 'Hello' }).map(({ content }) => content.text);
  expect(texts('a')).toEqual(['lo']);
  expect(texts('b')).toEqual([expect.stringContaining('starts again'), 'Hello']);
});
