import type { RequestDraft } from '../protocol/activities.ts';
import { ALL_EDITS } from '../protocol/choices.ts';
import type { Payload } from '../protocol/signals.ts';
import { TEXT_LIMITS, type Request } from '../protocol/status.ts';
import { clip, oneLine } from '../protocol/text.ts';
import { wait } from '../scheduling/waiting.ts';
import { emit, isEvicted, type Answer, type Control } from '../state/control.ts';
import { grant } from './grants.ts';

/** The topic of a request that holds everything up. */
export const BLOCKER = 'blocker';

/** No letters or digits that look alike. Its length is prime, which `requestCode` relies on. */
const ALPHABET = '23456789abcdefghjkmnpqrstuvwxyz';
const CODES = ALPHABET.length ** 4;

/**
 * Opens a request, unless the one about `topic` is open already, and waits. Returns nothing when woken for
 * another reason, such as an interrupt or `moot` coming true; asking again then finds the same request.
 */
export async function ask(
  control: Control,
  topic: string,
  draft: RequestDraft,
  moot: () => boolean = () => false,
): Promise<Answer | undefined> {
  const asked = control.asked?.topic === topic ? control.asked : openRequest(control, topic, draft);
  await awaitAnswer(control, () => moot() || (topic !== BLOCKER && isEvicted(control)));
  if (asked.answer) delete control.asked;
  return asked.answer;
}

/** Waits for the session's own request to be closed, and denies it if its time runs out. */
export async function awaitAnswer(control: Control, orUntil: () => boolean = () => false): Promise<void> {
  const { asked } = control;
  const { expiresAt, id } = ownRequest(control) ?? {};
  const deadline = expiresAt ? { until: Date.parse(expiresAt), reason: `approval of ${id}` } : undefined;
  await wait(control, () => !ownRequest(control) || orUntil(), deadline);
  if (asked && ownRequest(control) && deadline && Date.now() >= deadline.until) {
    answer(control, { decision: 'deny', by: 'timeout' });
    asked.answer = { decision: 'deny', expired: true };
  }
}

/** The session's own request, if it still needs an answer. */
export function ownRequest({ asked }: Control): Request | undefined {
  return asked && !asked.answer ? asked.request : undefined;
}

export function openRequests(control: Control): Request[] {
  const own = ownRequest(control);
  const children = Object.values(control.children).flatMap((child) => child.news.requests);
  return own ? [own, ...children] : children;
}

/** Answers the session's own request, and logs who did. */
export function answer(control: Control, approval: Omit<Payload<'approval'>, 'id'>): void {
  const request = ownRequest(control);
  if (!control.asked || !request) return;
  const { decision, by = 'unknown' } = approval;
  const message = approval.message?.trim() ? approval.message : undefined;
  const wanted = decision === 'allow' ? rulesToGrant(request, approval) : undefined;
  const remembered = wanted && grant(control, wanted) ? wanted : undefined;
  control.asked.answer = { decision, message, by: approval.by };
  emit(control, {
    type: 'decision',
    request: { ...request, detail: clip(request.detail, TEXT_LIMITS.preview) },
    decision,
    by,
    message: message && clip(message, TEXT_LIMITS.detail),
    remembered,
  });
}

function rulesToGrant(
  request: Request,
  { remember, allEdits }: Pick<Payload<'approval'>, 'remember' | 'allEdits'>,
): string[] | undefined {
  if (allEdits && request.offersAllEdits) return [ALL_EDITS];
  return remember ? request.remember : undefined;
}

/** Closes the session's own request. Words that came with an answer nobody has read are kept as a message. */
export function withdraw(control: Control): void {
  const { asked } = control;
  if (asked && !asked.answer) emit(control, { type: 'request-closed', request: asked.request.id });
  if (asked?.answer?.message) control.orders.messages.push(asked.answer.message);
  delete control.asked;
}

/** Four characters that look random and differ for each `count`; past 923,521 of them, a few more. */
export function requestCode(uuid: string, count: number): string {
  const offset = parseInt(uuid.slice(0, 6), 16);
  let value = (offset + count * 570_769) % CODES;
  let code = '';
  for (let place = 0; place < 4; place++, value = Math.floor(value / ALPHABET.length)) {
    code += ALPHABET.charAt(value % ALPHABET.length);
  }
  return count < CODES ? code : `${code}${Math.floor(count / CODES)}`;
}

/** Opens a request in place of any other, and does not wait. */
export function openRequest(
  control: Control,
  topic: string,
  draft: RequestDraft,
): NonNullable<Control['asked']> {
  withdraw(control);
  const { ref, profile, counters, parent } = control;
  const timeoutMs = draft.kind === 'tool' ? profile.approvalTimeoutMs : undefined;
  const request: Request = {
    id: requestCode(ref.uuid, counters.requests++) + (parent?.tag ?? ''),
    session: ref.id,
    unit: profile.unit ?? parent?.unit,
    ...draft,
    summary: oneLine(draft.summary, TEXT_LIMITS.summary),
    detail: clip(draft.detail, TEXT_LIMITS.detail),
    openedAt: new Date().toISOString(),
    expiresAt: timeoutMs === undefined ? undefined : new Date(Date.now() + timeoutMs).toISOString(),
  };
  emit(control, { type: 'request', request });
  return (control.asked = { topic, request });
}
