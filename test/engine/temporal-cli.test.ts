import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { sha256 } from '../../activities/system/hash.ts';
import { findTemporalCli, installedTemporalCli, showProgress } from '../../src/engine/index.ts';
import { startProxy } from '../support/proxy.ts';
import { newUser } from '../support/user.ts';
import { versionLine, writeScript } from './fake-cli.ts';

const ARCHIVE = `temporal_cli_1.7.0_${process.platform}_${process.arch === 'x64' ? 'amd64' : 'arm64'}.tar.gz`;
const files = new Map();
const releases = createServer((request, response) => {
  const file = files.get(request.url);
  response.statusCode = file ? 200 : 404;
  response.end(file);
});

beforeAll(() => once(releases.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => releases.close());
beforeEach(() => files.clear());

function userWithoutCli() {
  const env = newUser({ BELAY_TEMPORAL_CLI: '' });
  return {
    ...env,
    PATH: join(env.HOME, 'bin'),
    XDG_CACHE_HOME: join(env.HOME, 'cache'),
    BELAY_TEMPORAL_RELEASES: `http://127.0.0.1:${releases.address().port}`,
  };
}

const cached = (env) => join(env.XDG_CACHE_HOME, 'belay/temporal-1.7.0/temporal');

function publish(env, checksum = undefined) {
  const folder = dirname(writeScript(join(env.HOME, 'release/temporal'), versionLine()));
  execFileSync('tar', ['-czf', ARCHIVE, 'temporal'], { cwd: folder });
  const archive = readFileSync(join(folder, ARCHIVE));
  files.set(`/v1.7.0/${ARCHIVE}`, archive);
  files.set('/v1.7.0/checksums.txt', `00  other.zip\n${checksum ?? sha256(archive)}  ${ARCHIVE}\n`);
}

test('BELAY_TEMPORAL_CLI comes before the cache, and the cache before PATH', async () => {
  const env = userWithoutCli();
  const onPath = writeScript(join(env.PATH, 'temporal'), versionLine());
  expect(await findTemporalCli(env)).toBe(onPath);
  writeScript(cached(env), versionLine());
  expect(await findTemporalCli(env)).toBe(cached(env));
  expect(await findTemporalCli({ ...env, BELAY_TEMPORAL_CLI: onPath })).toBe(onPath);
});

test('a wrong BELAY_TEMPORAL_CLI is an error, not passed over', async () => {
  const env = userWithoutCli();
  await expect(findTemporalCli({ ...env, BELAY_TEMPORAL_CLI: join(env.HOME, 'nothing') })).rejects.toThrow(
    /BELAY_TEMPORAL_CLI names .*nothing/,
  );
});

test('a CLI that is too old, or does not match the database, is passed over', async () => {
  const env = userWithoutCli();
  const cli = writeScript(join(env.PATH, 'temporal'), versionLine('1.9.0'));
  expect(await installedTemporalCli(env)).toBeUndefined();
  writeScript(cli, versionLine('1.32.1'));
  expect(await installedTemporalCli(env)).toBe(cli);
  expect(await installedTemporalCli(env, '1.31')).toBeUndefined();
});

test('the official release is installed in the cache, with a progress bar', async () => {
  const env = userWithoutCli();
  publish(env);
  let shown = '';
  const onProgress = showProgress({ isTTY: true, write: (text) => (shown += text) });
  expect(await findTemporalCli(env, { onProgress })).toBe(cached(env));
  expect(shown).toMatch(/Downloading the Temporal CLI █+ 100%\n$/);
  expect(readdirSync(dirname(cached(env)))).toEqual(['temporal']);
});

test('a download with the wrong checksum is thrown away', async () => {
  const env = userWithoutCli();
  publish(env, 'abc');
  await expect(findTemporalCli(env)).rejects.toThrow(/has the checksum \w{64}, not abc/);
  expect(readdirSync(dirname(cached(env)))).toEqual([]);
});

test('when no route works, the error lists each in the order tried', async () => {
  const env = userWithoutCli();
  writeScript(join(env.PATH, 'mamba'), 'echo offline >&2; exit 1');
  await expect(findTemporalCli(env)).rejects.toThrow(
    /conda-forge: .*offline.*the official release: .*answered 404.*BELAY_TEMPORAL_CLI/s,
  );
});

test('the release is downloaded through the proxy', async () => {
  const proxy = await startProxy({ 'releases.corp.test': releases.address().port });
  const env = { ...userWithoutCli(), ...proxy.env, BELAY_TEMPORAL_RELEASES: 'https://releases.corp.test' };
  publish(env);
  expect([await findTemporalCli(env), proxy.seen[0]]).toEqual([cached(env), 'releases.corp.test']);
});
