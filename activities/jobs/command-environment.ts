import { LRUCache } from 'lru-cache';
import { delimiter, join } from 'node:path';
import { loadEnvironment } from '../session/environments.ts';
import type { Work } from '../session/work.ts';
import { OUTPUTS_VARIABLE } from '../store/transcript/outputs.ts';
import { splitEnvironment } from '../system/environment.ts';
import type { Environment } from '../system/home.ts';
import { toolchainsNamed } from '../toolchains/catalog.ts';
import { readSettings } from '../toolchains/settings.ts';
import { workspaceEnvironment } from '../workspace/environment.ts';
import { mountPoint } from '../workspace/workspace.ts';
import { outputsFolder } from './saved-outputs.ts';

interface CommandEnvironment {
  env: Environment;
  /** Values to mask in the output. */
  secrets: string[];
}

const known = new LRUCache<string, CommandEnvironment>({ max: 600 });

/** The starting shell's variables as a session's commands get them, in the sandbox or outside it. */
export async function commandEnvironment(
  work: Work,
  isConfined: boolean,
  credentials = false,
): Promise<CommandEnvironment> {
  const key = JSON.stringify([work.session.spec, work.spec.workspace.folder, isConfined, credentials]);
  const found = known.get(key) ?? (await build(work, isConfined, credentials));
  known.set(key, found);
  return found;
}

async function build(
  { home, spec, log }: Work,
  isConfined: boolean,
  credentials: boolean,
): Promise<CommandEnvironment> {
  const { workspace, userHome } = spec;
  const shell = await loadEnvironment(home, spec);
  const seenAt = (isConfined && mountPoint(workspace)) || workspace.root;
  const { env: redirected, notes } = await workspaceEnvironment(workspace, shell, seenAt);
  for (const text of notes) log.note(text);

  // As in CI, so that no test runner waits in watch mode.
  const env: Environment = { ...redirected, CI: '1' };
  env[OUTPUTS_VARIABLE] = outputsFolder(workspace);
  const toolchains = toolchainsNamed(spec.toolchains);
  if (toolchains.some(({ family }) => family === 'python') && !hasActivePython(shell)) {
    const venvs = [workspace.repo.subfolder, ''].flatMap((folder) =>
      ['.venv', 'venv'].map((name) => join(seenAt, folder, name, 'bin')),
    );
    env.PATH = [...new Set(venvs), env.PATH].join(delimiter);
  }
  const places = { env: shell, userHome, cache: join(workspace.folder, 'cache') };
  if (isConfined) for (const toolchain of toolchains) Object.assign(env, toolchain.variables?.(places));

  const settings = readSettings(userHome);
  // Gradle's folder, with its properties, is shared with the agent's commands.
  const properties = settings.filter(({ path }) => credentials && path.endsWith('gradle.properties'));
  for (const { name, value } of properties.flatMap(({ withheld }) => withheld))
    env[`ORG_GRADLE_PROJECT_${name}`] = value;
  const withheld = settings.flatMap((file) => file.withheld.map(({ value }) => value));
  return { env, secrets: [...splitEnvironment(shell, []).secrets, ...withheld] };
}

/** Conda's `base` is active in every shell of its users, and says nothing of the project. */
export function hasActivePython(env: Environment): boolean {
  return Boolean(env.VIRTUAL_ENV || (env.CONDA_PREFIX && env.CONDA_DEFAULT_ENV !== 'base'));
}
