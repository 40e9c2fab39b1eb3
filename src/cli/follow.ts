import { isLive, type SessionEvent } from '../../workflows/protocol/events.ts';
import { hasEnded, type Request } from '../../workflows/protocol/status.ts';
import { plural } from '../../workflows/protocol/text.ts';
import type { RunningCommand } from '../client/commands.ts';
import type { SessionStatus } from '../client/inspect.ts';
import type { Session } from '../client/session.ts';
import { shownNotices } from './connect.ts';
import { EXIT, exitStatusOf } from './exit.ts';
import { OpenRequests } from './open-requests.ts';
import { err, out, type Output } from './output.ts';
import { Printer } from './printer.ts';
import { belay, dim } from './text.ts';
import { endingView, statusView } from './views/status.ts';
import { watchCommands } from './watch-commands.ts';

const BACKLOG_EVENTS = 40;

export interface FollowOptions {
  /** Progress then goes to stderr, and stdout gets the last status. */
  json?: boolean;
  /** False leaves `belay send` out of the closing suggestions. */
  canContinue?: boolean;
  /** Called for each request when there is no terminal to ask on. */
  unattended?: (request: Request) => Promise<unknown>;
  /** Stop following once nothing more happens without a person. */
  exitOnRequest?: boolean;
}

/** Shows a session's work until it ends, and sets the exit status. Ctrl-C leaves it running. */
export async function followToEnd(session: Session, options: FollowOptions): Promise<void> {
  const status = await follow(session, options);
  if (options.json) out.json(status ?? (await session.status()));
  if (status) return;
  (options.json ? err : out).print(['Detached. The session goes on: ', belay('attach', session.id)]);
}

/** Returns the last status, or undefined after Ctrl-C. */
export async function follow(session: Session, options: FollowOptions): Promise<SessionStatus | undefined> {
  const output = options.json ? err : out;
  const detached = new AbortController();
  const detach = (): void => detached.abort();
  process.once('SIGINT', detach);
  const over = new AbortController();
  const signal = AbortSignal.any([detached.signal, over.signal]);
  const parked = options.exitOnRequest ? untilParked(session, over, signal) : undefined;
  try {
    await stream(session, output, options, signal);
  } finally {
    over.abort();
    process.off('SIGINT', detach);
  }
  if (detached.signal.aborted) {
    if (output.isTerminal) output.print('');
    process.exitCode = EXIT.detached;
    return undefined;
  }
  const [status, changes] = await Promise.all([session.status(), changesIfAny(session)]);
  if ((await parked) && !hasEnded(status.state)) {
    output.print('', statusView(status, changes));
    process.exitCode = EXIT.needsPerson;
    return status;
  }
  output.print('', endingView(status, changes, options.canContinue));
  // Someone may have continued it in this very moment.
  process.exitCode = hasEnded(status.state) ? exitStatusOf(status) : EXIT.fine;
  return status;
}

/** Ends the following, and returns true, if the session comes to need a person. */
async function untilParked(session: Session, over: AbortController, signal: AbortSignal): Promise<boolean> {
  // Whatever keeps this from waiting ends the stream too, which reports it.
  const status = await session.wait({ signal }).catch(() => undefined);
  if (!status || hasEnded(status.state)) return false;
  over.abort();
  return true;
}

/** A status is still worth showing when the repository has been moved or deleted. */
export function changesIfAny(session: Session): ReturnType<Session['changes']> {
  return session.changes().catch(() => undefined);
}

async function stream(
  session: Session,
  output: Output,
  { unattended }: FollowOptions,
  signal: AbortSignal,
): Promise<void> {
  const printer = new Printer(output, { streaming: true });
  const openRequests = new OpenRequests(session, output, printer);
  const print = (event: SessionEvent): void => {
    const isRepeat = event.type === 'note' && shownNotices.has(event.text);
    if (!isRepeat && !(openRequests.isAsking && isLive(event)))
      openRequests.above(() => printer.print(event));
  };
  const open = async (request: Request): Promise<void> => {
    openRequests.open(request);
    if (!openRequests.isInteractive) await unattended?.(request);
  };
  const showRunning = (commands: RunningCommand[]): void => {
    if (!openRequests.isAsking) printer.running(commands, session.id);
  };
  const over = new AbortController();

  try {
    const { recent, skipped, requests } = await backlog(session);
    if (skipped > 0) printer.show([dim(`… ${plural(skipped, 'earlier event')}: `), belay('log', session.id)]);
    for (const event of recent)
      if (!(event.type === 'request' && requests.has(event.request.id))) print(event);
    for (const request of requests.values()) await open(request);
    void watchCommands(session, showRunning, over.signal);

    for await (const event of session.events({
      follow: true,
      live: true,
      after: recent.at(-1)?.id,
      signal,
    })) {
      const closed = closedBy(event);
      if (closed) openRequests.close(closed);
      if (event.type === 'request') await open(event.request);
      else print(event);
      openRequests.askNext();
      await output.drained();
    }
  } finally {
    over.abort();
    openRequests.dismiss();
    output.endLine();
  }
}

/** The end of the log so far, and the requests that are open at that point. */
async function backlog(session: Session) {
  const recent: SessionEvent[] = [];
  const requests = new Map<string, Request>();
  let skipped = 0;
  for await (const event of session.events()) {
    if (recent.push(event) > BACKLOG_EVENTS && recent.shift()) skipped++;
    if (event.type === 'request') requests.set(event.request.id, event.request);
    requests.delete(closedBy(event) ?? '');
  }
  // A workflow that was terminated has left its requests unclosed in the log.
  const open = requests.size > 0 ? (await session.status()).requests : [];
  for (const id of requests.keys()) if (!open.some((request) => request.id === id)) requests.delete(id);
  return { recent, skipped, requests };
}

function closedBy(event: SessionEvent): string | undefined {
  if (event.type === 'decision') return event.request.id;
  return event.type === 'request-closed' ? event.request : undefined;
}
