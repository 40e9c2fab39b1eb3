import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createSecureServer } from 'node:http2';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { openStore } from '../../activities/store/open.ts';
import { packageFile } from '../../activities/system/home.ts';
import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { freePort, sql, startPostgres } from '../support/postgres.ts';
import { git, makeFolder, makeRemote } from '../support/repo.ts';
import { temporalAddress, temporalCli } from '../support/temporal.ts';

// The worker has the variables that docker-compose.yml gives it, with local servers behind them. It and its
// clients reach Temporal through a front that demands TLS and an API key.
const { worker } = parse(readFileSync(packageFile('docker-compose.yml'), 'utf8')).services;
const env: Record<string, string> = {};
const exported = [];
const collector = createServer(async (request, response) => {
  exported.push(await text(request));
  response.end('{}');
});
let postgres, front, upstream;

beforeAll(async () => {
  const cwd = makeFolder();
  const subject =
    '-subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE';
  const flags = `req -x509 -newkey rsa:2048 -nodes -keyout key -out cert ${subject}`;
  execFileSync('openssl', flags.split(' '), { cwd, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));
  upstream = connect(`http://${await temporalAddress()}`);
  front = createSecureServer({ key, cert }).on('stream', forward);
  await Promise.all([front, collector].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  postgres = await startPostgres();
  const local = {
    TEMPORAL_ADDRESS: `127.0.0.1:${front.address().port}`,
    BELAY_STORE_URL: postgres.url,
    BELAY_METRICS_ADDRESS: `127.0.0.1:${await freePort()}`,
  };
  for (const [name, value] of Object.entries(worker.environment)) if (value) env[name] = local[name] ?? value;
  Object.assign(env, {
    TEMPORAL_API_KEY: 'the-cluster-key',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(cwd, 'cert'),
    TEMPORAL_TLS_SERVER_NAME: 'localhost',
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as { port: number }).port}`,
  });
});
const belay = useBelay({ env });
afterAll(async () => {
  upstream.destroy();
  front.close();
  collector.close();
  await postgres.stop();
});

function forward(stream, headers) {
  stream.on('error', () => {});
  if (headers.authorization !== 'Bearer the-cluster-key') {
    const refusal = { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'wrong key' };
    return stream.respond(refusal, { endStream: true });
  }
  const onward = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => {});
  let trailers = {};
  stream.on('close', () => onward.close(8)).pipe(onward);
  stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  onward.on('trailers', (sent) => (trailers = sent));
  onward.on('response', (sent) => {
    if (stream.destroyed) return;
    const endStream = 'grpc-status' in sent;
    stream.respond(sent, { endStream, waitForTrailers: !endStream });
    if (!endStream) onward.pipe(stream);
  });
}

const json = async (args, options?) => JSON.parse((await belay.cli([...args, '--json'], options)).stdout);
const metrics = async () => (await fetch(`http://${env.BELAY_METRICS_ADDRESS}/metrics`)).text();

test('someone with only Temporal answers a request, and the work shows in metrics and logs', async () => {
  const run = await belay.start([call('bash', { command: 'touch "$(echo b)"' }), say('Done.')], {
    mode: 'ask',
  });
  await run.asks('tool');
  await eventually(async () => /belay_open_requests\{[^}]*kind="tool"[^}]*\} 1/.test(await metrics()));
  const outsider = { env: { BELAY_STORE_URL: '', BELAY_HOME: makeFolder() } };
  expect(await json(['inbox'], outsider)).toMatchObject([{ session: run.id, detail: 'touch "$(echo b)"' }]);
  const refused = await belay.cli(['ls'], { env: { ...outsider.env, TEMPORAL_API_KEY: 'another' } });
  expect(refused.stderr).toMatch(/refused.*wrong key/);
  expect((await belay.cli(['approve', run.id.slice(0, -1)], outsider)).status).toBe(0);
  await run.reaches('done');

  const served = await metrics();
  expect(served).toMatch(/belay_steps_total\{.*\} 2\n/);
  expect(served).toMatch(/belay_tokens_total\{[^}]*kind="cacheRead"/);
  expect(served).toMatch(/belay_microdollars_total\{.*\} [1-9]/);
  expect(served).toMatch(/belay_tool_milliseconds_count\{[^}]*tool="bash".*\} 1\n/);
  const lines = readFileSync(join(belay.home, 'logs/worker.log'), 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ session: run.id, step: 1, activityType: 'runTool' }),
  );
});

test('gc frees an old session, but not what a fork or an unfinished session needs', async () => {
  const old = await belay.start([say('Only the old one said this.')]);
  const source = await belay.start([call('write', { path: 'b.txt', content: 'b\n' }), say('Done.')]);
  const { workspace } = await old.reaches('done');
  await source.reaches('done');
  const id = `${source.id}-fork`;
  belay.script(id, [say('Forked.')]);
  await source.session.fork({ id });
  const fork = await belay.follow(id, source.repo);
  await fork.reaches('paused');

  const said = () => sql(postgres.url, "SELECT FROM belay.content WHERE body LIKE '%Only the old one said%'");
  expect(await said()).not.toEqual([]);
  expect((await belay.client.gc({ olderThan: '1d' })).freed).toEqual([]);
  const collected = await json(['gc', '--older-than', '1ms']);
  expect(collected).toEqual({ freed: expect.arrayContaining([old.id]), keptForForks: [source.id] });
  expect(await said()).toEqual([]);
  expect(existsSync(workspace)).toBe(false);
  expect(readdirSync(dirname(dirname(workspace))).filter((name) => name.startsWith(old.id))).toEqual([]);
  expect(git(old.repo, 'branch', '--list', `belay/${old.id}`)).toContain(old.id);
  await fork.session.send('Go on.');
  await fork.reaches('done');
  expect(fork.landed('b.txt')).toBe('b');
});

test('gc sweeps halts and vectors, and visits a freed workspace once', async () => {
  const run = await belay.start([call('bash', { command: 'touch begun; sleep 600' })]);
  await eventually(() => run.file('begun') === '');
  const { workspace } = await run.session.stop();
  const store = await openStore(belay.paths, belay.env);
  await store.append('vectors', 'of no session', [{ id: 'piece', vector: '' }]).finally(() => store.close());
  const leftovers = async () => [
    ...(await sql(postgres.url, "SELECT FROM belay.records WHERE name LIKE 'halts%'")),
    ...(await sql(postgres.url, "SELECT FROM belay.logs WHERE name = 'vectors'")),
  ];
  expect(await leftovers()).toHaveLength(2);
  await belay.client.gc({ olderThan: '1ms' });
  expect([await leftovers(), existsSync(workspace)]).toEqual([[], false]);

  mkdirSync(workspace, { recursive: true });
  await belay.client.gc({ olderThan: '1ms' });
  expect(existsSync(workspace)).toBe(true);
});

test('the documented Schedule pushes a branch, and a drain lets its command finish and sends the traces', async () => {
  const remote = makeRemote();
  const started = join(makeFolder(), 'started');
  const docs = readFileSync(packageFile('docs/operations.md'), 'utf8');
  const command = /temporal schedule create[^`]*/
    .exec(docs)[0]
    .replace('git@example.com:team/app.git"', `${remote.url}", "sandbox": "off"`)
    .replace('--task-queue belay', `--task-queue ${belay.env['BELAY_TASK_QUEUE']}`);
  const direct = {
    PATH: `${dirname(temporalCli)}:${process.env.PATH}`,
    HOME: makeFolder(),
    TEMPORAL_ADDRESS: await temporalAddress(),
  };
  const shell = (line) => execFileSync('bash', ['-c', line], { env: direct, encoding: 'utf8' });
  // The session may call the model before its id is known here.
  belay.script('*', [call('bash', { command: `touch ${started}; sleep 1; echo new > a.txt` }), say('Done.')]);
  shell(`${command}temporal schedule trigger --schedule-id nightly`);
  const id = await eventually(
    () => /nightly-\d{4}-[\w:-]+/.exec(shell('temporal schedule describe --schedule-id nightly'))?.[0],
  );
  shell('temporal schedule delete --schedule-id nightly');

  await eventually(() => existsSync(started));
  belay.worker.kill('SIGTERM');
  expect(await once(belay.worker, 'exit')).toEqual([0, null]);
  expect(exported.join()).toMatch(new RegExp(`"name":"runTool".{0,400}"stringValue":"${id}"`));
  belay.startWorker();
  const { branch } = await (await belay.follow(id, remote.dir)).reaches('done');
  expect(git(remote.dir, 'show', `${branch}:a.txt`)).toBe('new');
});
