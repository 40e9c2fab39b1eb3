import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { locate } from '../../activities/model/endpoints.ts';
import { BelayError, messageOf } from '../../activities/system/errors.ts';
import { writeDurably } from '../../activities/system/files.ts';
import { sha256 } from '../../activities/system/hash.ts';
import { belayHome, type Environment, type Home } from '../../activities/system/home.ts';
import { secretsOfShell, type ShellSecrets } from '../worker/messages.ts';
import { supervisorCommand, type EngineOptions } from './engine.ts';
import { engineEnvironment } from './processes.ts';
import { makeEngineFolders, recordPath, writeRecord } from './records.ts';
import { launchdAgent, systemdUnit, type Service } from './service-files.ts';

/** What a service keeps of the shell that installs it. The rest would be stale by the next login. */
const KEPT = /^(PATH|HOME|LANG|SHELL|NODE_EXTRA_CA_CERTS|ANTHROPIC_BASE_URL|(BELAY|XDG)_.*)$/i;

export interface InstalledService {
  file: string;
  /** Where the keys were saved. */
  credentialsFile: string;
  /** What the user must be told. */
  notice: string;
}

/** Has the system start the engine at each login, from the next one on. */
export async function installService(
  env: Environment,
  options: Pick<EngineOptions, 'onProgress'> = {},
): Promise<InstalledService> {
  const home = belayHome(env);
  const { name, file, render, switchTo } = serviceManager(env);
  const command = await supervisorCommand(env, options.onProgress);
  const kept = Object.entries(engineEnvironment(env, home.root)).filter(
    (entry): entry is [string, string] => KEPT.test(entry[0]) && entry[1] !== undefined,
  );
  const isNew = !existsSync(file);
  await mkdir(dirname(file), { recursive: true });
  await writeDurably(file, render({ name, command, env: Object.fromEntries(kept) }));
  try {
    await switchTo('enable');
  } catch (error) {
    if (isNew) await rm(file);
    throw new BelayError(
      `The service could not be enabled: ${messageOf(error).trim()}\nWithout it, run \`belay up\` after a reboot.`,
    );
  }

  await makeEngineFolders(home);
  await writeRecord(home, 'credentials', await secretsToSave(home, env));
  const credentialsFile = recordPath(home, 'credentials');
  const notice =
    `The engine will start at each login. This shell's model keys and proxy settings are saved for it in ${credentialsFile}, ` +
    'which only you can read. `belay service uninstall` removes them.';
  return { file, credentialsFile, notice };
}

/** A shell may hold a cloud's keys for other ends. They are saved only if the user's configuration has a model there. */
async function secretsToSave(home: Home, env: Environment): Promise<ShellSecrets> {
  const { loadSettings } = await import('../config/load.ts');
  const { settings } = await loadSettings({ home, options: {}, env });
  const { model, fallbackModel = model, escalate = model, models } = settings;
  const used = [model, fallbackModel, escalate, ...Object.keys(models)].map(
    (name) => locate(name, models[name] ?? {}, env).baseUrl,
  );
  const shell = secretsOfShell(env, []);
  return {
    ...shell,
    forges: undefined,
    credentials: shell.credentials.filter(({ baseUrl, variables }) => !variables || used.includes(baseUrl)),
  };
}

/** Removes the service and its saved keys, and returns whether there was one. A running engine runs on. */
export async function uninstallService(env: Environment): Promise<boolean> {
  const { file, switchTo } = serviceManager(env);
  await rm(recordPath(belayHome(env), 'credentials'), { force: true });
  if (!existsSync(file)) return false;
  // Without its file the service cannot start, even if the manager is out of reach just now.
  await switchTo('disable').catch(() => {});
  await rm(file);
  return true;
}

interface ServiceManager {
  name: string;
  file: string;
  render: (service: Service) => string;
  switchTo: (verb: 'enable' | 'disable') => Promise<unknown>;
}

function serviceManager(env: Environment): ServiceManager {
  const name = `belay-${sha256(belayHome(env).root).slice(0, 8)}`;
  const userHome = env.HOME || homedir();
  const run = promisify(execFile);
  if (process.platform === 'darwin') {
    return {
      name,
      file: join(userHome, 'Library/LaunchAgents', `${name}.plist`),
      render: launchdAgent,
      switchTo: (verb) => run('launchctl', [verb, `gui/${process.getuid?.()}/${name}`], { env }),
    };
  }
  return {
    name,
    file: join(env.XDG_CONFIG_HOME || join(userHome, '.config'), 'systemd/user', `${name}.service`),
    render: systemdUnit,
    switchTo: (verb) => run('systemctl', ['--user', verb, `${name}.service`], { env }),
  };
}
