import { spawn, type ChildProcess } from 'node:child_process';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';

/** Bridges the gaps between a session's activities. */
const LINGER_MS = 30_000;

/** Each holds off idle sleep while `cat` runs, which is until its input closes: at the latest, with this process. */
const [PROGRAM, ...ARGUMENTS]: [string, ...string[]] =
  process.platform === 'darwin'
    ? ['caffeinate', '-i', 'cat']
    : ['systemd-inhibit', '--what=idle', '--who=Belay', '--why=A session is working', 'cat'];

/** Holds off idle sleep while activities run, on a system that offers that. */
export function stayAwake(): { interceptor: ActivityInterceptorsFactory; release(): void } {
  let running = 0;
  let hold: ChildProcess | undefined;
  let linger: NodeJS.Timeout | undefined;

  function release(): void {
    hold?.stdin?.destroy();
    hold = undefined;
  }

  const interceptor: ActivityInterceptorsFactory = () => ({
    inbound: {
      async execute(input, next) {
        running += 1;
        clearTimeout(linger);
        hold ??= spawn(PROGRAM, ARGUMENTS, { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {});
        try {
          return await next(input);
        } finally {
          if (--running === 0) linger = setTimeout(release, LINGER_MS).unref();
        }
      },
    },
  });
  return { interceptor, release };
}
