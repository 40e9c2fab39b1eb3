import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { splitEnvironment } from '../system/environment.ts';
import { BelayError, ifExists } from '../system/errors.ts';
import { makePrivateFolder, writeDurably } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';
import { exists } from '../workspace/folders.ts';
import type { Spec } from './spec.ts';

// The environment that a session's commands get. It may hold what `passEnv` lets through, so it stays out of the store.

/** Returns the name by which a spec refers to it. */
export async function saveEnvironment(home: Home, variables: Environment): Promise<string> {
  const name = randomUUID();
  await makePrivateFolder(home.root);
  await makePrivateFolder(home.environments);
  await writeDurably(pathOf(home, name), JSON.stringify({ version: 1, variables }));
  return name;
}

/** The starting shell's variables and, on a host that never had them, the worker's, filtered the same way. */
export async function loadEnvironment(home: Home, spec: Spec): Promise<Environment> {
  const path = pathOf(home, spec.environment);
  const text = await ifExists(readFile(path, 'utf8'));
  if (text === undefined) return splitEnvironment(process.env, spec.settings.passEnv).passed;
  try {
    return (JSON.parse(text) as { variables: Environment }).variables;
  } catch {
    // The parser's own message would quote the file.
    throw new BelayError(`${path} is damaged. Delete it, and commands get the worker's environment.`);
  }
}

/** Whether the session was started from this home. */
export function hasEnvironment(home: Home, spec: Spec): Promise<boolean> {
  return exists(pathOf(home, spec.environment));
}

/** The definitions of MCP servers and the headers of models are kept beside it, and go too. */
export async function deleteEnvironment(home: Home, name: string): Promise<void> {
  await Promise.all(
    [name, `${name}.mcp`, `${name}.headers`].map((file) => rm(pathOf(home, file), { force: true })),
  );
}

function pathOf(home: Home, name: string): string {
  return join(home.environments, `${name}.json`);
}
