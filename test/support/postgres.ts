import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { makeFolder } from './repo.ts';
import { eventually } from './wait.ts';

const DEBIAN = '/usr/lib/postgresql';

/** Debian keeps the server's programs off PATH. */
function program(name) {
  return existsSync(DEBIAN) ? join(DEBIAN, readdirSync(DEBIAN).sort().at(-1), 'bin', name) : name;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await once(server.close(), 'close');
  return port;
}

/** Runs one statement, and returns its rows. */
export async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A real PostgreSQL server in a throwaway folder. After `stop`, `start` brings it back as it was. */
export async function startPostgres() {
  const cwd = makeFolder();
  // PostgreSQL refuses to run as root.
  const uid = process.getuid() === 0 ? Number(execFileSync('id', ['-u', 'nobody'])) : undefined;
  if (uid) chownSync(cwd, uid, 0);
  const options = { cwd, uid, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  const setUp = ['--pgdata=data', '--username=belay', '--auth=trust', '--encoding=UTF8', '--no-sync'];
  await promisify(execFile)(program('initdb'), setUp, options);

  const port = await freePort();
  const urlOf = (database) => `postgres://belay@127.0.0.1:${port}/${database}`;
  let server;
  async function start() {
    const flags = ['-D', 'data', '-F', '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    server = spawn(program('postgres'), flags, { ...options, stdio: 'ignore' });
    await eventually(() => {
      if (server.exitCode !== null) throw new Error(`PostgreSQL exited with status ${server.exitCode}.`);
      return sql(urlOf('postgres'), 'SELECT').catch(() => false);
    });
  }
  async function stop() {
    if (server.kill('SIGINT')) await once(server, 'exit');
  }
  async function newDatabase(name) {
    await sql(urlOf('postgres'), `CREATE DATABASE ${name}`);
    return urlOf(name);
  }

  await start();
  return { url: urlOf('postgres'), newDatabase, start, stop };
}
