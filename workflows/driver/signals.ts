import { defineQuery, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { LIMITS } from '../protocol/budget.ts';
import { configurationProblem, SETTING_NAMES } from '../protocol/configuration.ts';
import { pullOptions, type Mode } from '../protocol/options.ts';
import { queries, signals, type Payload, type Receipt, type SignalName } from '../protocol/signals.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { clip, oneLine } from '../protocol/text.ts';
import { isFlushed } from '../reports/outbox.ts';
import { recordOf, stateOf, statusOf, type Progress } from '../reports/status.ts';
import { setBudget } from '../requests/budget.ts';
import { answer, openRequests, ownRequest, withdraw } from '../requests/requests.ts';
import { emit, isPaused, note, type Control, type Orders } from '../state/control.ts';
import { hasPieces, isFollowing, pullProblem } from '../state/following.ts';
import { ACCEPTED, findReceipt, issueReceipt, refused } from '../state/receipts.ts';
import { receiveInternal } from './internal-signals.ts';
import { Unreadable } from './payloads.ts';

/** Unread messages cross a continue-as-new in one payload, which Temporal limits to 2 MiB. */
const MAX_UNREAD = { messages: 500, characters: 300_000 };

const FOR_A_UNIT = "a campaign has no step of its own; send it to a unit's id, or pause the campaign";

const CHANGE_THE_WORK: SignalName[] = ['message', 'sync', 'configure', 'retry', 'skip'];
const IN_PIECES = refused(
  'its work is in pieces; send this to the session of one, which `belay status` names',
);

type Handler<Name extends SignalName> = (
  control: Control,
  payload: Payload<Name>,
  progress: Progress,
) => Receipt;

/** Handlers only change state. The loop acts on it. */
const handlers: { [Name in SignalName]: Handler<Name> } = {
  approval(control, approval) {
    if (ownRequest(control)?.id === approval.id) {
      answer(control, approval);
      return ACCEPTED;
    }
    const asks = ({ id }: { id: string }): boolean => id === approval.id;
    const child = Object.values(control.children).find(({ news }) => news.requests.some(asks));
    if (!child) return refused(`there is no open request ${approval.id}`);
    child.news.requests = child.news.requests.filter((request) => !asks(request));
    child.answers.push(approval);
    emit(control, { type: 'request-closed', request: approval.id });
    return ACCEPTED;
  },

  budget(control, payload) {
    const limits = LIMITS.filter((limit) => payload[limit] !== undefined);
    if (limits.length === 0) return refused(`it names none of ${LIMITS.join(', ')}`);
    setBudget(control, Object.fromEntries(limits.map((limit) => [limit, payload[limit]])), payload.by);
    return ACCEPTED;
  },

  message(control, { text, interrupt, model, mode, attachment, by }, progress) {
    const { orders } = control;
    if (control.profile.kind !== 'root' && control.ending)
      return refused('it has reported to its parent; write to the parent');
    if (interrupt && control.profile.campaign) return refused(FOR_A_UNIT);
    if ((model || mode) && (control.parent || control.profile.campaign))
      return refused(`only a session of its own can change its ${model ? 'model' : 'mode'}`);
    if (attachment && control.profile.campaign) return refused('a campaign takes no attachment');
    const takeExtras = (): void => {
      if (model) orderModel(control, model, by);
      if (mode) orderMode(control, mode, by);
      if (attachment) (orders.attachments ??= []).push(attachment);
    };
    // A child's question is answered here too, unless there is doubt which is meant.
    const questions = openRequests(control).filter(({ kind }) => kind === 'question');
    const [question] = questions;
    if (question && (question.session === control.ref.id || (questions.length === 1 && !interrupt))) {
      takeExtras();
      return handlers.approval(control, { id: question.id, decision: 'allow', message: text, by }, progress);
    }
    const unread = [...orders.messages, ...(orders.attachments ?? []), text, attachment].join('').length;
    if (orders.messages.length >= MAX_UNREAD.messages || unread > MAX_UNREAD.characters) {
      return refused('too much is unread; send it once the agent has taken in the earlier messages');
    }
    orders.messages.push(text);
    orderIntake(control);
    takeExtras();
    if (interrupt) cutShort(control);
    emit(control, { type: 'message', text: clip(text, TEXT_LIMITS.detail), by });
    if (control.paused === 'until-message') unpause(control, by);
    return ACCEPTED;
  },

  configure(control, configure) {
    const { profile, orders } = control;
    if (!profile.spec) return refused('it has not read its input yet; send this again in a moment');
    const problem = configurationProblem(profile, configure);
    if (problem) return refused(problem);
    if (configure.mode && control.parent) return refused('only a session of its own can change its mode');
    // A person may change their mind several times within one step, so a mode alone waits for no other change.
    if (configure.mode && SETTING_NAMES.every((name) => name === 'mode' || configure[name] === undefined)) {
      orderMode(control, configure.mode, configure.by);
      return ACCEPTED;
    }
    // Two changes become one, unless the sender of the first waits for a receipt of its own.
    if (orders.configure?.nonce !== undefined) return refused('another change of settings is under way');
    orders.configure = { ...orders.configure, ...configure };
    return { outcome: 'pending' };
  },

  rewind(control, rewind, { steps, units }) {
    if (control.parent || units) return refused('only a session of its own can be rewound');
    if (rewind.step > steps) return refused(`there is no step ${rewind.step}; the last is ${steps}`);
    if (control.orders.rewind) return refused('another rewind is under way');
    control.orders.rewind = rewind;
    return { outcome: 'pending' };
  },

  sync(control, sync) {
    if (control.profile.kind !== 'root') return refused('only its parent can be synced');
    if (control.orders.sync) return refused('another sync is under way');
    control.orders.sync = sync;
    orderIntake(control, sync.ref);
    note(control, 'A sync will follow the current step.');
    return { outcome: 'pending' };
  },

  pr(control, payload, progress) {
    const options = pullOptions.strip().parse(payload);
    const problem = pullProblem(control, options, progress);
    // A session that was woken for this has to end as before, and this order sees to that.
    if (!problem || control.lastEnding) orderIntake(control);
    if (problem) return refused(problem);
    control.orders.pr = options;
    return ACCEPTED;
  },

  retry: (control, retry) => chooseUnits(control, { retry }),

  skip: (control, skip) => chooseUnits(control, { skip }),

  compact(control) {
    if (control.profile.campaign) return refused(FOR_A_UNIT);
    control.orders.compact = true;
    return ACCEPTED;
  },

  interrupt(control, { by }) {
    if (control.profile.campaign) return refused(FOR_A_UNIT);
    cutShort(control);
    pause(control, 'until-message', by);
    return ACCEPTED;
  },

  pause(control, { by }) {
    pause(control, 'until-resumed', by);
    return ACCEPTED;
  },

  resume(control, { by }) {
    unpause(control, by);
    delete control.backoff;
    if (control.following) control.following.nextAt = 0;
    return isPaused(control) ? refused('its parent is paused; resume the parent') : ACCEPTED;
  },

  stop(control, { by }) {
    control.stopping ??= by ? `Stopped by ${by}.` : 'Stopped.';
    return ACCEPTED;
  },
};

export function listen(control: Control, progress: () => Progress): void {
  const route = (name: string, payload?: unknown): void => {
    if (Object.hasOwn(signals, name)) return receive(control, name as SignalName, payload, progress());
    const problem = receiveInternal(control, name, payload);
    if (problem) issueReceipt(control, oneLine(name, 60), undefined, refused(problem));
  };
  // This comes first, so that signals which came before the run began are taken in their order, not by name.
  setDefaultSignalHandler(route);
  for (const [name, { description }] of Object.entries(signals)) {
    setHandler(defineSignal<[unknown]>(name), (payload) => route(name, payload), { description });
  }

  setHandler(defineQuery(queries.status), () => statusOf(control, progress()), {
    description: 'State, spend, plan and open requests.',
  });
  const isResting = (): boolean => isFollowing(control) && stateOf(control) === 'done' && isFlushed(control);
  setHandler(
    defineQuery(queries.record),
    () => ({ ...recordOf(control, progress()), isResting: isResting() || undefined }),
    {
      description: "The status, with the session's keys in the store.",
    },
  );
  setHandler(
    defineQuery<Receipt | null, [string]>(queries.receipt),
    (nonce) => findReceipt(control, nonce) ?? null,
    {
      description: 'What became of the signal that carried this nonce.',
    },
  );
}

export function pause(control: Control, until: NonNullable<Control['paused']>, by?: string): void {
  if (!control.paused) emit(control, { type: 'paused', by });
  if (control.paused !== 'until-resumed') control.paused = until;
}

export function unpause(control: Control, by?: string): void {
  if (control.paused) emit(control, { type: 'resumed', by });
  delete control.paused;
}

/** The request goes at once, so that nobody answers it, or waits on it, once the sender has its receipt. */
export function cutShort(control: Control): void {
  control.orders.interrupt = true;
  if (ownRequest(control)) withdraw(control);
}

/** Before it goes on, a session takes in what others have committed to its branch. */
function orderIntake({ profile, orders }: Control, ref?: string): void {
  if (profile.kind === 'root' && (ref || !orders.intake)) orders.intake = { ...orders.intake, ref };
}

function chooseUnits({ profile, orders, blocker }: Control, choice: Pick<Orders, 'retry' | 'skip'>): Receipt {
  if (!profile.campaign) return refused('only a campaign has units');
  if (blocker) return refused('answer its open request first');
  if (orders.retry ?? orders.skip) return refused('another retry or skip is under way');
  Object.assign(orders, choice);
  return { outcome: 'pending' };
}

/** Whatever the last model's fault was waiting for, the next need not. */
function orderModel(control: Control, model: string, by?: string): void {
  control.orders.configure = { by, ...control.orders.configure, model };
  delete control.backoff;
  if (control.blocker) cutShort(control);
}

function orderMode({ orders }: Control, mode: Mode, by?: string): void {
  orders.configure = { by, ...orders.configure, mode };
}

function receive<Name extends SignalName>(
  control: Control,
  name: Name,
  raw: unknown,
  progress: Progress,
): void {
  const nonce = nonceOf(raw);
  if (nonce !== undefined && findReceipt(control, nonce)) return;
  const parsed = signals[name].safeParse(raw ?? {});
  const problems =
    raw instanceof Unreadable
      ? 'its payload is not JSON'
      : parsed.error?.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');
  const handle = CHANGE_THE_WORK.includes(name) && hasPieces(control) ? () => IN_PIECES : handlers[name];
  const receipt = parsed.success
    ? handle(control, parsed.data as Payload<Name>, progress)
    : refused(oneLine(`it is malformed (${problems})`, TEXT_LIMITS.preview));
  issueReceipt(control, name, nonce, receipt);
}

function nonceOf(raw: unknown): string | undefined {
  const { nonce } = Object(raw) as { nonce?: unknown };
  return typeof nonce === 'string' ? clip(nonce, 200) : undefined;
}
