import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { IGNORE_PROFILES } from '../../src/engine/dev-server.ts';
import { stopEngine } from '../../src/engine/index.ts';
import { temporalCli } from '../support/temporal.ts';

export const run = promisify(execFile);

const made = [];
afterAll(async () => {
  for (const env of made) {
    await stopEngine(env);
    rmSync(env.HOME, { recursive: true, force: true });
  }
});

/** The environment of a user with a new home. */
export function newUser(more = {}) {
  const HOME = mkdtempSync(join(tmpdir(), 'belay-engine-'));
  const env = {
    HOME,
    BELAY_HOME: join(HOME, 'belay'),
    PATH: '/usr/bin:/bin',
    BELAY_TEMPORAL_CLI: temporalCli,
  };
  made.push(env);
  return { ...env, ...more };
}

export function writeScript(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** The start of a script that passes for a Temporal CLI. */
export function versionLine(server = '1.31.0') {
  return `[ "$1" = --version ] && echo 'temporal version 1.7.0 (Server ${server}, UI 2.49.1)' && exit`;
}

export async function temporal(address, ...args) {
  const { stdout } = await run(temporalCli, [
    ...args,
    '--address',
    address,
    '-o',
    'json',
    ...IGNORE_PROFILES,
  ]);
  return JSON.parse(stdout);
}

export async function until(probe) {
  for (let tries = 0; tries < 1200; tries++) {
    const found = await probe();
    if (found) return found;
    await sleep(50);
  }
  throw new Error(`Never came true: ${probe}`);
}
