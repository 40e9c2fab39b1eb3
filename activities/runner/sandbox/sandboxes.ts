// The sandbox library is one to a process, with one proxy. This module is a runner's use of it.
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { rgPath } from '@vscode/ripgrep';
import { BelayError, messageOf } from '../../system/errors.ts';
import type { Environment } from '../../system/home.ts';
import type { Shell, ShellSpec } from '../shell.ts';
import type { RunnerPaths } from '../wire.ts';
import { checkSandbox } from './check.ts';
import { isUnder, SOCKET_FOLDERS } from './host-sockets.ts';
import { isRemoteName, networkConfig, refusedHost } from './network.ts';
import type { SandboxPolicy } from './policy.ts';
import { Sandbox } from './sandbox.ts';
import { NO_COMMAND, prepareFolders, wrapExecutor } from './wrap.ts';

export interface SandboxedContext {
  paths: RunnerPaths;
  signal: AbortSignal;
  refusedHosts: Set<string>;
  reachedHosts: Set<string>;
  onData: (data: Buffer) => void;
}

/** On macOS a `mktemp` with no template ignores TMPDIR, for a folder that the sandbox cannot write. */
const MKTEMP_IN_TMPDIR =
  'mktemp() { case "$*" in "" | -d) command mktemp "$@" "$TMPDIR/tmp.XXXXXXXX" ;; *) command mktemp "$@" ;; esac; }; export -f mktemp';

const MOUNT_TRIES = 10;

/** File rules are fixed when a sandbox starts, so each set of them has its own. */
const sandboxes = new Map<string, Promise<Sandbox>>();
/** The commands that are running, by the id that they give the proxy. */
const running = new Map<string, { anyHost: boolean; refusedHosts: Set<string>; reachedHosts: Set<string> }>();
let proxy: Promise<void> | undefined;

SandboxManager.getSandboxViolationStore().subscribe((violations) => {
  const { line = '', encodedCommand = '' } = violations.at(-1) ?? {};
  const host = refusedHost(line);
  if (host) running.get(encodedCommand)?.refusedHosts.add(host);
});

export async function startSandboxed(
  spec: ShellSpec,
  policy: SandboxPolicy,
  { paths, signal, refusedHosts, reachedHosts, onData }: SandboxedContext,
): Promise<Shell> {
  signal.throwIfAborted();
  const sandbox = await Promise.race([
    sandboxFor(policy, paths),
    once(signal, 'abort').then(() => undefined),
  ]);
  if (!sandbox) throw signal.reason;
  SandboxManager.updateConfig(libraryConfig(policy));

  const id = btoa(spec.mark.slice(-30));
  const added = Object.entries(await sandbox.ready).map(
    ([name, value]) => [name, value.replaceAll(btoa(NO_COMMAND), id)] as const,
  );
  const env: Environment = { ...spec.env, PATH: reachablePath(spec.env.PATH), ...Object.fromEntries(added) };
  env.JAVA_TOOL_OPTIONS = [spec.env.JAVA_TOOL_OPTIONS, env.JAVA_TOOL_OPTIONS].filter(Boolean).join(' ');
  const command = process.platform === 'darwin' ? `${MKTEMP_IN_TMPDIR}\n${spec.command}` : spec.command;
  running.set(id, { anyHost: policy.network.anyHost, refusedHosts, reachedHosts });
  const shell = sandbox.start({ ...spec, command, env }, policy.network.ports, onData);
  return { ...shell, ended: shell.ended.finally(() => running.delete(id)) };
}

function sandboxFor(policy: SandboxPolicy, paths: RunnerPaths): Promise<Sandbox> {
  const fixedPorts = process.platform === 'darwin' ? policy.network.closedPorts : [];
  const key = JSON.stringify([policy.files, prepareFolders(policy.files), fixedPorts]);
  const known = sandboxes.get(key);
  if (known) return known;
  const opening = open(policy, paths);
  sandboxes.set(key, opening);
  const forget = () => sandboxes.delete(key);
  void opening.then((sandbox) => sandbox.gone).then(forget, forget);
  return opening;
}

async function open(policy: SandboxPolicy, paths: RunnerPaths): Promise<Sandbox> {
  try {
    // The library puts the proxy's sockets in the temp folder. There they are hidden, and tidied away.
    process.env.TMPDIR = paths.sockets;
    proxy ??= SandboxManager.initialize(libraryConfig(policy), ({ host }) =>
      Promise.resolve(admitForSetup(host)),
    ).catch((error) => {
      proxy = undefined;
      throw error;
    });
    await proxy;
    return await launch(policy);
  } catch (error) {
    const check = await checkSandbox();
    const cause = check.ok ? messageOf(error) : `${check.problem} ${check.fix}`;
    throw new BelayError(`The sandbox could not start, so the command was not run. ${cause}`);
  }
}

/** A socket or a file that is to be hidden can go away before bubblewrap gets to it, which bubblewrap takes for an error. */
async function launch(policy: SandboxPolicy): Promise<Sandbox> {
  for (let tries = 1; ; tries++) {
    const sandbox = new Sandbox(await wrapExecutor(policy));
    try {
      await sandbox.ready;
      return sandbox;
    } catch (error) {
      if (tries === MOUNT_TRIES || !messageOf(error).includes("bwrap: Can't")) throw error;
    }
  }
}

/** Decides on a host that is not among the allowed ones. */
function admitForSetup(host: string): boolean {
  const setups = isRemoteName(host) ? [...running.values()].filter(({ anyHost }) => anyHost) : [];
  for (const { reachedHosts } of setups) reachedHosts.add(host.toLowerCase());
  return setups.length > 0;
}

function libraryConfig({ network, files }: SandboxPolicy): SandboxRuntimeConfig {
  return {
    network: networkConfig(network, files.writable),
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    ripgrep: { command: rgPath },
    // Lets programs on macOS ask the system whether a certificate is trusted, without which Go has no HTTPS.
    enableWeakerNetworkIsolation: process.platform === 'darwin',
  };
}

/** Version managers such as fnm put a symlink on the PATH from a folder that the sandbox hides. */
function reachablePath(path: string | undefined): string | undefined {
  return path
    ?.split(':')
    .map((folder) => (isUnder(folder, SOCKET_FOLDERS) && existsSync(folder) ? realpathSync(folder) : folder))
    .join(':');
}
