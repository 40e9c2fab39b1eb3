// When the client starts the engine. One that has died is brought back; one that a person stopped is not,
// until a command needs it.
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makePrivateFolder } from '../../activities/system/files.ts';
import { type Environment, belayHome } from '../../activities/system/home.ts';
import {
  type EngineInfo,
  type EngineOptions,
  configuredCluster,
  engineStatus,
  ensureEngine,
  stopEngine,
} from '../engine/index.ts';

/** Starts the engine if need be, and hands it this shell's keys. */
export async function bringUp(env: Environment, options: EngineOptions = {}): Promise<EngineInfo> {
  await rm(marker(env), { force: true });
  return ensureEngine(env, options);
}

/** Returns whether anything was running. */
export async function takeDown(env: Environment): Promise<boolean> {
  await makePrivateFolder(belayHome(env).engine);
  await writeFile(marker(env), '');
  return stopEngine(env);
}

export function wasTakenDown(env: Environment): boolean {
  return existsSync(marker(env));
}

export async function isDown(env: Environment): Promise<boolean> {
  return (await engineStatus(env)).state === 'down';
}

/** Whether a person has stopped the engine, and nothing has started it since. Looking at work must not undo that. */
export async function isTakenDown(env: Environment): Promise<boolean> {
  return !configuredCluster(env) && wasTakenDown(env) && (await isDown(env));
}

function marker(env: Environment): string {
  return join(belayHome(env).engine, 'taken-down');
}
