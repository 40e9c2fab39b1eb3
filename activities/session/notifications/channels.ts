// A failure here is recorded in Temporal's history and the worker's log, so none may quote a URL.
import { ApplicationFailure } from '@temporalio/activity';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { Environment } from '../../system/home.ts';
import { webFetch } from '../../system/http.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { Message } from './message.ts';

const TIMEOUT_S = 20;
const LONGEST_RETRY_AFTER_S = 3600;
const STDERR_KEPT = 4096;
/** The shell could not find the program, or could not run it. */
const CANNOT_RUN = [126, 127];

export async function post(url: string, message: Message): Promise<void> {
  const response = await webFetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(message),
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_S * 1000),
  }).catch((error: Error & { cause?: { code?: string } }) => {
    throw failure(`The webhook could not be reached (${error.cause?.code ?? error.name}).`);
  });
  await response.body?.cancel();
  const { ok, status, headers } = response;
  if (ok) return;
  const mayPass = status >= 500 || status === 408 || status === 429;
  const retryAfter = Math.min(Number(headers.get('retry-after')), LONGEST_RETRY_AFTER_S);
  throw failure(`The webhook answered with status ${status}.`, !mayPass, retryAfter);
}

/** The message goes in by stdin and the environment, so nothing that the model wrote is parsed by the shell. */
export async function run(
  command: string,
  message: Message,
  { env, secrets }: { env: Environment; secrets: string[] },
): Promise<void> {
  const { event, session, title, body, link } = message;
  const child = spawn('/bin/sh', ['-c', command], {
    cwd: env.HOME,
    env: {
      ...env,
      BELAY_EVENT: event,
      BELAY_SESSION: session,
      BELAY_TITLE: title,
      BELAY_BODY: body.replaceAll('\0', ''),
      BELAY_COMMAND: message.command,
      BELAY_LINK: link,
    },
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
  });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(`${JSON.stringify(message)}\n`);
  let stderr = '';
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (stderr = (stderr + text).slice(0, STDERR_KEPT)));
  const timer = setTimeout(() => child.pid && process.kill(-child.pid, 'SIGKILL'), TIMEOUT_S * 1000);
  const [status] = (await once(child, 'exit').finally(() => clearTimeout(timer))) as [number | null];
  if (status === 0) return;
  // It may have shown the message and be waiting for a click, so another try would only repeat it.
  if (status === null) throw failure(`The command was killed. It may take up to ${TIMEOUT_S} s.`, true);
  const said = oneLine(maskSecrets(stderr, secrets).replace(/\bhttps?:\/\/\S+/gi, '[url]'), 300);
  throw failure(
    `The command exited with status ${status}${said && ` (${said})`}.`,
    CANNOT_RUN.includes(status),
  );
}

function failure(message: string, nonRetryable = false, retryAfterS = 0): ApplicationFailure {
  const nextRetryDelay = retryAfterS > 0 ? retryAfterS * 1000 : undefined;
  return ApplicationFailure.create({ message, type: 'NotDelivered', nonRetryable, nextRetryDelay });
}
