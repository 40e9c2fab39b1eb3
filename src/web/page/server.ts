// The page's side of the API.
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import type { Action } from '../routes/actions.ts';

const TOKEN = 'token';

/** Fires `change` when this page has changed something, so that every view looks again at once. */
export const changes = new EventTarget();

/** Moves the token out of the address bar, where it would be shared by accident. */
export function keepToken(): void {
  const token = new URLSearchParams(location.search).get(TOKEN);
  if (!token) return;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, '', `/${location.hash}`);
}

export function sessionPath(id: string): string {
  return `/sessions/${encodeURIComponent(id)}`;
}

export async function get<T>(path: string, signal: AbortSignal): Promise<T> {
  return (await (await call(path, { signal })).json()) as T;
}

/** Returns the id of the session to look at next. */
export async function post(path: string, body: object): Promise<string> {
  try {
    const response = await call(path, { method: 'POST', body: JSON.stringify(body) });
    return ((await response.json()) as { id: string }).id;
  } finally {
    changes.dispatchEvent(new Event('change'));
  }
}

export function act(id: string, action: Action): Promise<string> {
  return post(sessionPath(id), action);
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
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => {
    throw new Error('No answer from belay ui. Is it still running? Sessions go on without it.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
