import { once } from 'node:events';
import { createServer } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { PROVIDER_NAMES } from '../../../activities/model/providers/index.ts';
import { isReasoning } from '../../../activities/model/reply.ts';
import { inputTokens, totalTokens } from '../../../activities/model/usage.ts';
import { call, fault, reply, say } from '../../../src/testing/index.ts';
import { connect, png, text, turn, user } from './harness.ts';

const visible = ({ content }) => content.filter((block) => !isReasoning(block));

describe.each(PROVIDER_NAMES)('the %s provider', (provider) => {
  test('streams a reply, reports its cost, and can send it back', async () => {
    const first = reply(say('Reading 𝒃oth of the files 🙂 now.'), call('read', { path: 'a' }), call('read'));
    const { send, requests } = await connect(provider, [{ ...first, thinking: 'Two files.' }, say('Done.')]);
    const shown = { text: '', thinking: '' };

    const attempt = await send({}, { onDelta: (kind, piece) => (shown[kind] += piece) });

    expect(shown).toEqual({ text: 'Reading 𝒃oth of the files 🙂 now.', thinking: 'Two files.' });
    expect([attempt.stopReason, attempt.content[0].thinking]).toEqual(['tool_use', 'Two files.']);
    expect(visible(attempt)).toMatchObject([text(shown.text), { input: { path: 'a' } }, { name: 'read' }]);
    expect(totalTokens(attempt.usage)).toBe(totalTokens(requests[0].usage));

    const messages = [user(text('Fix it.')), ...turn(attempt, 'contents')];
    messages[2].content[1].is_error = true;
    messages[2].content[1].content.push(png(10, 10));
    messages.push(user(text('Hurry.')));
    expect(await send({ messages })).toMatchObject({ stopReason: 'end_turn' });
    expect(JSON.stringify(requests[1].body)).toMatch(/Two files\..*iVBOR/);
    expect(requests[1]).toMatchObject({
      api: provider,
      turns: 1,
      system: 'You fix code.',
      tools: ['read'],
      lastUserText: 'Hurry.',
      outcome: 'completed',
      results: [
        { text: 'contents', isError: false },
        { text: 'contents', isError: true },
      ],
    });
  });

  test('announces a call once it is whole, and never one that is cut off', async () => {
    const calls = reply(call('read', { path: 'a' }), fault.cutCall('read', { path: 'b' }));
    const { send } = await connect(provider, [fault.stop('max_tokens', calls)]);
    const announced = [];
    await send({}, { onCall: ({ name, input }) => announced.push([name, input]) });
    expect(announced).toEqual([['read', { path: 'a' }]]);
  });

  test.each([
    ['429', fault.status(429, { message: 'Slow down, or see the billing page' }), 'rate-limit'],
    ['500', fault.status(500), 'outage'],
    ['529', fault.status(529), 'outage'],
    ['408', fault.status(408), 'outage'],
    ['403', fault.status(403), 'credentials'],
    ['402', fault.status(402), 'billing'],
    ['a spent account', fault.spentAccount(), 'billing'],
    ['an empty account', fault.status(400, { message: 'Your credit balance is too low' }), 'billing'],
    ['413', fault.status(413), 'overflow'],
    ['an overflow', fault.overflow(), 'overflow'],
    ['a bad image', fault.status(400, { message: 'Could not process image' }), 'chain'],
    ['404', fault.status(404), 'rejected'],
    ['400', fault.status(400), 'rejected'],
  ])('classifies %s, without trying again', async (_, scripted, expected) => {
    const { send, requests } = await connect(provider, () => scripted);
    const attempt = await send();
    expect(attempt).toMatchObject({ kind: 'fault', fault: { class: expected } });
    expect(totalTokens(attempt.usage)).toBe(0);
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['carries an overload error', fault.streamError(), 'outage'],
    ['carries a rate limit', fault.streamError(429), 'rate-limit'],
    ['closes early', fault.earlyClose(), 'stream'],
    ['is reset', fault.reset(), 'stream'],
  ])('drops a stream that %s, and counts its tokens', async (_, scripted, expected) => {
    const { send } = await connect(provider, [scripted]);
    const attempt = await send();
    expect(attempt).toMatchObject({ kind: 'fault', fault: { class: expected } });
    expect(inputTokens(attempt.usage)).toBeGreaterThan(0);
    expect(attempt.usage.output).toBeGreaterThan(1);
  });

  test.each(['stall', 'pings'])('gives up on a stream that makes no progress: %s', async (kind) => {
    const { send } = await connect(provider, [fault[kind]()]);
    const attempt = await send({ stallMs: 400 });
    expect(attempt.fault).toEqual({ class: 'stream', message: expect.stringContaining('nothing came') });
  });

  test('hangs up when aborted, and counts what had come', async () => {
    const { send, requests } = await connect(provider, [fault.stall()]);
    const stop = new AbortController();
    const attempt = await send({}, { signal: stop.signal, onDelta: () => stop.abort() });
    expect(attempt.kind).toBe('aborted');
    expect(attempt.usage.output).toBeGreaterThan(1);
    while (requests[0].outcome === 'open') await setImmediate();
    expect(requests[0].outcome).toBe('hung-up');
  });

  test('passes on retry-after', async () => {
    const { send } = await connect(provider, [fault.status(429, { retryAfter: 3600 })]);
    expect((await send()).fault.retryAfterMs).toBe(3_600_000);
  });

  test('knows an overflow of the window, and an endpoint that is down', async () => {
    const { send, close } = await connect(provider, [], { window: 5 });
    expect((await send()).fault.class).toBe('overflow');
    await close();
    expect((await send()).fault.class).toBe('outage');
  });

  test('repairs a raw tab, and keeps as text what it cannot repair', async () => {
    const calls = reply(fault.rawCall('read', '{"path": "a\tb"}'), fault.rawCall('read', '{"path": "a'));
    const { send } = await connect(provider, [calls, say('Done.')]);
    const attempt = await send();
    expect(visible(attempt).map(({ input }) => input)).toEqual([
      { path: 'a\tb' },
      { INVALID_JSON: '{"path": "a' },
    ]);
    expect((await send({ messages: [user(text('Fix it.')), ...turn(attempt)] })).kind).toBe('reply');
  });

  test('never returns a call that max_tokens cut', async () => {
    const cut = reply(
      call('read', { path: 'a' }),
      fault.cutCall('write', { path: 'b', content: 'x'.repeat(99) }),
    );
    const attempt = await (await connect(provider, [cut])).send();
    expect(attempt.stopReason).toBe('max_tokens');
    expect(visible(attempt)).toMatchObject([{ name: 'read' }]);
  });

  test.each([
    [fault.stop('refusal'), 'refusal'],
    [fault.stop('brand_new', say('Hm.')), 'end_turn'],
    [fault.stop('brand_new', call('read')), 'tool_use'],
    [fault.stop('end_turn', call('read')), 'tool_use'],
  ])('gives a stop reason that the loop knows (%#)', async (scripted, expected) => {
    expect((await (await connect(provider, [scripted])).send()).stopReason).toBe(expected);
  });

  test('neither sends lone surrogates nor returns them or blank text', async () => {
    const odd = reply(say('a\ud83d \\ud83d'), call('read', { path: '\udc00' }));
    const { send, requests } = await connect(provider, [fault.blank(), odd]);
    expect(visible(await send({ messages: [user(text('b\ud83d'))] }))).toEqual([]);
    expect(requests[0].lastUserText).toBe('b\ufffd');
    expect(visible(await send())).toMatchObject([text('a\ufffd \\ud83d'), { input: { path: '\ufffd' } }]);
  });

  test('names the session and the purpose, whatever the id holds', async () => {
    const { send, requests } = await connect(provider, () => say('Hi.'));
    await send({ session: 'nightly-2026-01-01T00:00:00Z/1' });
    await send({ session: '修正 100%\r\nx: y', purpose: 'compaction', textOnly: true });
    expect(requests[0].headers['x-belay-session']).toBe('nightly-2026-01-01T00:00:00Z/1');
    expect(requests[1]).toMatchObject({ session: '修正 100%\r\nx: y', purpose: 'compaction', status: 200 });
  });

  test('does not follow a redirect', async () => {
    const { send, url, model, credential, requests } = await connect(provider, () => say('Hi.'));
    const redirector = createServer((request, response) => {
      response.writeHead(307, { location: url + request.url, connection: 'close' }).end();
    });
    await once(redirector.listen(0, '127.0.0.1'), 'listening');
    const baseUrl = model.baseUrl.replace(url, `http://127.0.0.1:${redirector.address().port}`);
    const attempt = await send({ model: { ...model, baseUrl } }, { credential: { ...credential, baseUrl } });
    redirector.close();
    expect(attempt.fault).toEqual({ class: 'rejected', message: expect.stringContaining('Redirects') });
    expect(requests).toEqual([]);
  });
});
