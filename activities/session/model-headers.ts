import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { locate } from '../model/endpoints.ts';
import { parseJson } from '../model/json.ts';
import type { Model, ModelConfig } from '../model/types.ts';
import { splitEnvironment } from '../system/environment.ts';
import { ifExists } from '../system/errors.ts';
import { makePrivateFolder, writeDurably } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';
import { fillIn, missingVariable, usableVariables } from '../system/variables.ts';
import type { Spec } from './spec.ts';
// A model's configured headers may hold secrets. So the store gets none of them: they stay in a private file on the
// host where the session began, beside its environment, each under the model and the URL that it was given for.

type Headers = Record<string, string>;

/** The headers of a model's entry with their variables filled in, and the variable that is missing, if one is. */
export function expandHeaders(
  config: ModelConfig | undefined,
  shell: Environment,
): { headers: Headers; missing?: string } {
  const [variables, used] = [usableVariables(shell), {}];
  const entries = Object.entries(config?.headers ?? {}).map(
    ([name, value]) => [name, fillIn(value, variables, used)] as const,
  );
  return { headers: Object.fromEntries(entries), missing: missingVariable(used, shell) };
}

/** Saves those of every configured model, since a session may change to any. Returns the values to mask. */
export async function saveHeaders(
  home: Home,
  spec: Spec,
  configured: Record<string, ModelConfig>,
  shell: Environment,
): Promise<string[]> {
  const entries = Object.entries(configured).flatMap(([name, config]) => {
    if (!config.headers) return [];
    const { headers, missing } = expandHeaders(config, shell);
    return missing ? [] : [[keyOf({ name, ...locate(name, config, shell) }), headers] as const];
  });
  if (entries.length === 0) return [];
  const models = { ...(await readSaved(home, spec)), ...Object.fromEntries(entries) };
  await makePrivateFolder(home.environments);
  await writeDurably(pathOf(home, spec), JSON.stringify({ version: 1, models }));
  // A plain label, such as a team's name, would garble the output that it is masked in.
  const named = entries.flatMap(([, headers]) => Object.entries(headers));
  return named.flatMap(
    ([name, value]) =>
      splitEnvironment({ [name.replaceAll('-', '_')]: value.replace(/^\w+ /, '') }, []).secrets,
  );
}

export async function loadHeaders(home: Home, spec: Spec, model: Model): Promise<Headers | undefined> {
  return (await readSaved(home, spec))[keyOf(model)];
}

async function readSaved(home: Home, spec: Spec): Promise<Record<string, Headers>> {
  const saved = parseJson((await ifExists(readFile(pathOf(home, spec), 'utf8'))) ?? '');
  return (saved as { models?: Record<string, Headers> } | undefined)?.models ?? {};
}

function keyOf({ name, baseUrl }: Pick<Model, 'name' | 'baseUrl'>): string {
  return `${name} ${baseUrl}`;
}

function pathOf(home: Home, { environment }: Spec): string {
  return join(home.environments, `${environment}.headers.json`);
}
