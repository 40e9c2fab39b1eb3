import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { hasCode, messageOf } from '../../system/errors.ts';
import type { Environment } from '../../system/home.ts';

export type SandboxCheck = { ok: true } | { ok: false; problem: string; fix: string };

const INSTALLERS = {
  '/usr/bin/dnf': 'sudo dnf install',
  '/usr/bin/pacman': 'sudo pacman -S',
  '/usr/bin/zypper': 'sudo zypper install',
  '/sbin/apk': 'sudo apk add',
};

/** The namespaces and mounts that a real sandbox needs. */
const BWRAP_PROBE = '--unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --proc /proc';

/** Whether commands can be sandboxed here, found by starting an empty sandbox. */
export async function checkSandbox(env: Environment = process.env): Promise<SandboxCheck> {
  const probe = (program: string, args: string[]) =>
    promisify(execFile)(program, args, { env: { PATH: env.PATH } }).then(
      () => undefined,
      (error: Error & { stderr?: string }) => error,
    );

  if (process.platform === 'darwin') {
    const failure = await probe('/usr/bin/sandbox-exec', [
      '-p',
      '(version 1)(allow default)',
      '/usr/bin/true',
    ]);
    if (!failure) return { ok: true };
    const problem = `sandbox-exec failed: ${failure.stderr?.trim() || messageOf(failure)}`;
    return { ok: false, problem, fix: 'Start Belay from a terminal that is not itself in a sandbox.' };
  }

  const [bubblewrap, socat] = await Promise.all([
    probe('bwrap', [...BWRAP_PROBE.split(' '), '/bin/sh', '-c', ':']),
    probe('socat', ['-V']),
  ]);
  const missing = Object.entries({ bubblewrap, socat })
    .filter(([, failure]) => hasCode(failure, 'ENOENT'))
    .map(([name]) => name);
  if (missing.length > 0) {
    const install = Object.entries(INSTALLERS).find(([path]) => existsSync(path))?.[1];
    return {
      ok: false,
      problem: `The sandbox needs ${missing.join(' and ')}, which could not be found.`,
      fix: `Run: ${install ?? 'sudo apt-get install'} ${missing.join(' ')}`,
    };
  }
  if (!bubblewrap) return { ok: true };
  return {
    ok: false,
    problem: `bubblewrap cannot make a sandbox here: ${bubblewrap.stderr?.trim() || messageOf(bubblewrap)}`,
    fix: existsSync('/proc/sys/kernel/apparmor_restrict_unprivileged_userns')
      ? 'Let bwrap use user namespaces with an AppArmor profile, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0'
      : 'Allow unprivileged user namespaces. In a container that is itself the sandbox, pass --sandbox off.',
  };
}
