import { once } from 'node:events';
import { createServer } from 'node:http';
import { isRemoteName, refusedHost } from '../../../../activities/runner/sandbox/network.ts';
import { eventually } from '../../../support/wait.ts';
import { makeRunner } from '../fixture.ts';

let server, port, requests;
beforeEach(async () => {
  requests = 0;
  server = createServer((_, response) => response.end(`reply ${++requests}`)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  port = server.address().port;
});
afterEach(() => void server.close());

const direct = (port) => `curl -fs http://localhost:${port}/`;
const byProxy = (host) => `curl -fs --noproxy '' http://${host}/`;

test('a refused host is named, and can be allowed without restarting the sandbox', async () => {
  const { run, runner, job, policy } = makeRunner();
  const host = `127.0.0.1:${port}`;
  await runner.run('bystander', job('sleep 999', { background: true, sandbox: policy() }));
  expect(await run(byProxy(host), { sandbox: policy() })).toMatchObject({ code: 22, refusedHosts: [host] });
  const allowed = await run(byProxy(host), { sandbox: policy({ settings: { allowHosts: [host] } }) });
  expect(allowed).toMatchObject({ output: 'reply 1', refusedHosts: [] });
  expect(await run(byProxy(host), { sandbox: policy() })).toMatchObject({ code: 22 });
  expect(await runner.watch('bystander')).toMatchObject({ status: 'running', refusedHosts: [] });
});

test("an allowed port appears on localhost, and Belay's own never do", async () => {
  const { run, policy } = makeRunner();
  const settings = { allowPorts: [port] };
  expect(await run(direct(port), { sandbox: policy({ settings }) })).toMatchObject({ output: 'reply 1' });

  const everyWay = [direct(port), ...['localhost', '127.0.0.1'].map((host) => byProxy(`${host}:${port}`))];
  const open = { anyHost: true, settings: { ...settings, allowHosts: ['localhost', '127.0.0.1'] } };
  const own = await run(everyWay.join(';'), { sandbox: policy({ ...open, ownPorts: [port] }) });
  expect([own.output, own.refusedHosts, requests]).toEqual(['', [], 1]);
});

test('"any host" does not open this machine', async () => {
  const { run, policy } = makeRunner();
  const command = ['localhost', '127.0.0.1'].map((host) => byProxy(`${host}:${port}`)).join(';');
  expect(await run(command, { sandbox: policy({ anyHost: true }) })).toMatchObject({ code: 22 });
  expect(requests).toBe(0);
  const hosts = ['example.com', '127.1', '2130706433', '::1', '[::1]', 'LOCALHOST.', 'a.localhost'];
  expect(hosts.filter(isRemoteName)).toEqual(['example.com']);
  expect(refusedHost('deny network-outbound Example.com:443 (user denied)')).toBe('example.com');
});

test('a later command reaches a server in the background', async () => {
  const { run, runner, job, policy } = makeRunner();
  const listen = `http.createServer((_, r) => r.end("hello")).listen(0, function () { console.log(this.address().port) })`;
  await runner.run('server', job(`node -e '${listen}'`, { background: true, sandbox: policy() }));
  await eventually(async () => (await runner.watch('server')).output);
  const { output } = await runner.watch('server');
  expect(await run(direct(output.trim()), { sandbox: policy() })).toMatchObject({ output: 'hello' });
});
