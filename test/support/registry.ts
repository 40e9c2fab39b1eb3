import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { defer } from './cleanup.ts';
import { makeFolder, writeFiles } from './repo.ts';

/**
 * An npm registry on loopback. `packages` gives each one's files by its name, and each is at version 1.0.0. With a
 * `token`, it serves only those who send that.
 */
export async function startRegistry(packages, token = undefined) {
  const tarballs = new Map(Object.entries(packages).map(([name, files]) => [name, pack(name, files)]));
  const downloads = [];
  const server = createServer(({ url, headers }, response) => {
    const [, name, file] = url.split('/');
    if (token && headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end('{}');
    if (!tarballs.has(name)) return response.writeHead(404).end('{}');
    if (file) downloads.push(name);
    if (file) return response.end(tarballs.get(name));
    const shasum = createHash('sha1').update(tarballs.get(name)).digest('hex');
    const version = { name, version: '1.0.0', dist: { tarball: `http://${host}/${name}/1.tgz`, shasum } };
    response.end(JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  defer(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const npmrc = `registry=http://${host}/\naudit=false\n${token ? `//${host}/:_authToken=${token}\n` : ''}`;
  return { host, npmrc, downloads };
}

function pack(name, files) {
  const folder = makeFolder();
  writeFiles(`${folder}/package`, { 'package.json': JSON.stringify({ name, version: '1.0.0' }), ...files });
  return execFileSync('tar', ['-cz', 'package'], { cwd: folder, maxBuffer: Infinity });
}
