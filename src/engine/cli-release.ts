import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BelayError } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { networkAdvice, rootCause, webFetch } from '../../activities/system/http.ts';

/** The Temporal CLI that Belay installs, and the server inside it. */
export const CLI_VERSION = '1.7.0';
export const SERVER_VERSION = '1.31';

const RELEASES = 'https://github.com/temporalio/cli/releases/download';
const DOWNLOAD_TIMEOUT_MS = 20 * 60_000;

/** A slow step that is under way. A download also counts its bytes. */
export interface Progress {
  message: string;
  bytes?: { done: number; total: number };
}
export type OnProgress = (progress: Progress) => void;

/** Unpacks the official release into `folder` once its checksum is right. Returns the program's path. */
export async function downloadRelease(
  folder: string,
  env: Environment,
  onProgress?: OnProgress,
): Promise<string> {
  const base = `${env.BELAY_TEMPORAL_RELEASES || RELEASES}/v${CLI_VERSION}`;
  const name = `temporal_cli_${CLI_VERSION}_${process.platform}_${process.arch.replace('x64', 'amd64')}.tar.gz`;
  const sums = await (await get(`${base}/checksums.txt`, env)).text();
  const expected = sums
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, file]) => file === name)?.[0];
  if (!expected) throw new BelayError(`${base}/checksums.txt does not list ${name}`);

  const archive = join(folder, name);
  const actual = await save(await get(`${base}/${name}`, env), archive, onProgress);
  if (actual !== expected) throw new BelayError(`${name} has the checksum ${actual}, not ${expected}`);
  await promisify(execFile)('tar', ['-xzf', archive, '-C', folder, 'temporal']);
  return join(folder, 'temporal');
}

async function get(url: string, env: Environment): Promise<Response> {
  const init = { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) };
  const response = await webFetch(url, init, env).catch((error: unknown) => {
    const cause = rootCause(error);
    throw new BelayError(`${url} could not be reached: ${cause}. ${networkAdvice(url, cause, env)}`);
  });
  if (!response.ok) throw new BelayError(`${url} answered ${response.status}`);
  return response;
}

/** Returns the SHA-256 of what it saved. */
async function save(response: Response, path: string, onProgress?: OnProgress): Promise<string> {
  const hash = createHash('sha256');
  const total = Number(response.headers.get('content-length'));
  async function* chunks(): AsyncIterable<Uint8Array> {
    let done = 0;
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      done += chunk.length;
      onProgress?.({ message: 'Downloading the Temporal CLI', bytes: total ? { done, total } : undefined });
      yield chunk;
    }
  }
  await writeFile(path, chunks());
  return hash.digest('hex');
}
