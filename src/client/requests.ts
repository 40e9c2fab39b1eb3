import { BelayError, UsageError } from '../../activities/system/errors.ts';
import { summarizeRequest } from '../../workflows/protocol/names.ts';
import { type Request, type Status, hasEnded } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { deliver } from './deliver.ts';
import { inspect } from './inspect.ts';
import { waitFor } from './watch.ts';

const PARENT_HEARS_MS = 5000;

export interface AnswerOptions {
  /** May be left out when only one request is open. */
  request?: string;
  /** Reaches the model. */
  message?: string;
}

export interface ApproveOptions extends AnswerOptions {
  /** Allows the same narrow kind of call from now on. */
  remember?: boolean;
  /** Allows edits for the rest of the session, if the request has `offersAllEdits`. */
  allEdits?: boolean;
}

/** The open request with this id, or the only one. */
export function pickRequest({ id, state, requests }: Status, wanted?: string): Request {
  const [found, another] = requests.filter((request) => wanted === undefined || request.id === wanted);
  if (found && !another) return found;
  const list = requests.map((request) => `\n  ${request.id}  ${summarizeRequest(request)}`).join('');
  if (another) throw new UsageError(`${id} has ${requests.length} open requests. Name one:${list}`);
  if (list) throw new BelayError(`${id} has no open request ${wanted}. These are open:${list}`);
  throw new BelayError(
    `${id} has no open request: it ${hasEnded(state) ? `has ended (${state})` : `is ${state}`}.`,
  );
}

export async function answer(
  context: Context,
  id: string,
  decision: 'allow' | 'deny',
  { request: wanted, message, remember, allEdits }: ApproveOptions,
): Promise<Request> {
  const request = pickRequest((await inspect(context, id)).record.status, wanted);
  // Straight to the session that asks, which alone knows whether this answer came first.
  await deliver(context, request.session, 'approval', {
    id: request.id,
    decision,
    message,
    remember,
    allEdits,
  });
  if (request.session !== id) {
    // A `wait` that follows must not find the request still listed.
    const isGone = ({ requests }: Status): boolean => requests.every((open) => open.id !== request.id);
    await waitFor(context, id, ({ record }) => isGone(record.status), { timeoutMs: PARENT_HEARS_MS });
  }
  return request;
}
