// For the suites that need other toolchains on PATH, and their registries.
import { execFileSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** The user is new, but the machine's toolchains, certificates and mirrors are theirs too. */
export const TOOLCHAIN_ENV = {
  RUSTUP_HOME: join(homedir(), '.rustup'),
  // Runs this short never repay Java's optimising compiler, which takes a third of their processor time.
  MAVEN_OPTS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /CERT|_CA_|PROXY|^(JAVA_HOME|RUSTUP_|PYENV_ROOT|PIP_|UV_|GOTOOLCHAIN)/i.test(name),
    ),
  ),
};

/** Runs a command as the test's user would, and returns its output. */
export function inShell({ env }, cwd, command) {
  // Java would otherwise use the real home.
  const MAVEN_OPTS = `${TOOLCHAIN_ENV.MAVEN_OPTS} -Duser.home=${env.HOME}`;
  return execFileSync('bash', ['-c', command], {
    cwd,
    env: { ...env, MAVEN_OPTS },
    encoding: 'utf8',
    stdio: 'pipe',
  });
}
