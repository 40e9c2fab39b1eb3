import { type ChildProcess, fork } from 'node:child_process';
import { resolve } from 'node:path';
import { loadEnvironment } from '../../session/environments.ts';
import type { Work } from '../../session/work.ts';
import { splitEnvironment } from '../../system/environment.ts';
import { BelayError } from '../../system/errors.ts';
import { packageFile } from '../../system/home.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { OutputTail } from '../external/output-tail.ts';
import type { UnansweredCall, Source } from '../external/types.ts';
import type { Answer, Message, HostRequest } from './messages.ts';

const LOAD_TIMEOUT_MS = 30_000;
const RUN_TIMEOUT_MS = 10 * 60_000;
/** The host process normally exits sooner. This is for a tool that blocks its event loop. */
const KILL_AFTER_MS = 2000;

export const customSource: Source = {
  async list(work, module) {
    const answer = await askHost(work, { module });
    if ('why' in answer) throw new BelayError(answer.why);
    if (answer.type === 'failed') throw new BelayError(answer.message);
    return answer.type === 'listed' ? answer.tools : [];
  },

  async call(work, { origin, ownName }, input) {
    const context = {
      idempotencyKey: work.key,
      session: work.session.id,
      workspace: work.spec.workspace.root,
    };
    const answer = await askHost(
      work,
      { module: origin.name, call: { name: ownName, input, context } },
      work.signal,
    );
    if ('why' in answer) return answer;
    if (answer.type === 'failed') return { text: answer.message.trim() || 'The tool failed.', isError: true };
    return { text: (answer.type === 'returned' && answer.text.trim()) || '(The tool returned nothing.)' };
  },
};

/** The module comes from the user's checkout, never from the agent's copy: it runs outside the sandbox. */
async function askHost(
  work: Work,
  order: HostRequest,
  signal?: AbortSignal,
): Promise<Answer | UnansweredCall> {
  const env = await loadEnvironment(work.home, work.spec);
  const { secrets } = splitEnvironment(env, []);
  const mask = (text: string): string => maskSecrets(text, [...secrets, ...work.secrets()]).toWellFormed();
  const cwd = work.spec.workspace.repo.root;
  const host = fork(packageFile('dist/tool-host.js'), {
    cwd,
    env,
    execArgv: [],
    silent: true,
    detached: true,
  });
  const output = new OutputTail();
  host.stdin?.end();
  host.stdout?.on('data', output.add);
  host.stderr?.on('data', output.add);

  let deadline: NodeJS.Timeout | undefined;
  let interrupt = (): void => {};
  const answer = await new Promise<Answer | UnansweredCall>((settle) => {
    const setDeadline = (ms: number): void => {
      clearTimeout(deadline);
      deadline = setTimeout(
        () => settle({ why: `It took more than ${ms / 1000} s.`, worthRetrying: false }),
        ms,
      );
    };
    interrupt = () => settle({ why: 'The user interrupted it.', worthRetrying: false });
    if (signal?.aborted) return interrupt();
    signal?.addEventListener('abort', interrupt);
    setDeadline(LOAD_TIMEOUT_MS);
    host.on('message', (message: Message) =>
      message.type === 'running' ? setDeadline(message.timeoutMs ?? RUN_TIMEOUT_MS) : settle(message),
    );
    host.on('error', ({ message }) => settle({ why: message, worthRetrying: true }));
    host.on('close', () => settle({ why: `Its process died.${output.quote(mask)}`, worthRetrying: true }));
    host.send({ ...order, module: resolve(cwd, order.module) } satisfies HostRequest);
  });
  clearTimeout(deadline);
  signal?.removeEventListener('abort', interrupt);
  if (host.connected) host.disconnect();
  setTimeout(() => killGroup(host), KILL_AFTER_MS).unref();

  if ('message' in answer) return { ...answer, message: mask(answer.message) };
  return 'text' in answer ? { ...answer, text: mask(answer.text) } : answer;
}

/** Does nothing once the host has exited, because its pid may have been reused. */
function killGroup({ pid, exitCode, signalCode }: ChildProcess): void {
  try {
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended this very moment.
  }
}
