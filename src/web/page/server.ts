// The page's side of the API.
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import type { Action } from '../routes/actions.ts';

const TOKEN = 'token';

/** Fires `change` when this page has changed something, so that every view looks again at once. */
export const changes = new EventTarget();

export type ConnectionState = 'up' | 'down' | 'signed-out';

/** What the last call has shown. It fires `change`. */
export const connection: EventTarget & { state: ConnectionState } = Object.assign(new EventTarget(), {
  state: 'up' as const,
});

/** The server could not be reached. The page says so once, at its top. */
export class NoAnswer extends Error {
  constructor() {
    super('There was no answer. Try again once belay ui is back.');
  }
}

/** Moves the token out of the address bar, where it would be shared by accident. That of an old link is dropped. */
export async function keepToken(): Promise<void> {
  const token = new URLSearchParams(location.search).get(TOKEN);
  if (!token) return;
  const response = await fetch('/api/token', { headers: { authorization: `Bearer ${token}` } });
  if (response.ok) localStorage.setItem(TOKEN, token);
  history.replaceState(null, '', `/${location.hash}`);
}

export function sessionPath(id: string): string {
  return `/sessions/${encodeURIComponent(id)}`;
}

export async function get<T>(path: string, signal: AbortSignal): Promise<T> {
  return (await (await call(path, { signal })).json()) as T;
}

export async function post<T>(path: string, body: object): Promise<T> {
  try {
    return (await (await call(path, { method: 'POST', body: JSON.stringify(body) })).json()) as T;
  } finally {
    changes.dispatchEvent(new Event('change'));
  }
}

/** Returns the id of the session to look at next. */
export async function act(id: string, action: Action): Promise<string> {
  return (await post<{ id: string }>(sessionPath(id), action)).id;
}

/** A session's events, in batches as they arrive. `EventSource` will not do: it cannot send the token. */
export async function* events(
  id: string,
  after: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<SessionEvent[]> {
  const query = after === undefined ? '' : `?after=${encodeURIComponent(after)}`;
  const { body } = await call(`${sessionPath(id)}/events${query}`, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const frames = (rest + chunk.value).split('\n\n');
    rest = frames.pop() ?? '';
    yield frames.map((frame) => JSON.parse(frame.slice('data: '.length)) as SessionEvent);
  }
}

async function call(path: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => undefined);
  init.signal?.throwIfAborted();
  // The server never answers with these itself. A tunnel does, when it cannot reach it.
  if (!response || response.status > 501) {
    setConnection('down');
    throw new NoAnswer();
  }
  setConnection(response.status === 401 ? 'signed-out' : 'up');
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function setConnection(state: ConnectionState): void {
  if (state === connection.state) return;
  connection.state = state;
  connection.dispatchEvent(new Event('change'));
}
