import type { ModelFault } from '../../workflows/protocol/faults.ts';
import { messageOf } from '../system/errors.ts';
import { needsKey } from './credentials.ts';
import { type ApiFailure, faultFrom, keyAdvice, quote } from './faults.ts';
import { Meter } from './meter.ts';
import { type Draft, finishReply } from './reply.ts';
import { type Transport, transportFor } from './transport.ts';
import type { Model, ModelRequest, Provider } from './types.ts';
import { startWatchdog } from './watchdog.ts';

/** Long enough for a local server to load a model, and within the five minutes after which `fetch` gives up. */
const STALL_MS = 270_000;

/** What is particular to one API. */
export interface Api<Event> {
  /** Sends the request. The events that come of it include no pings. */
  open(request: ModelRequest, transport: Transport, signal: AbortSignal): Promise<AsyncIterable<Event>>;
  /** Builds the reply, or gives undefined if the events end before it does. */
  read(events: AsyncIterable<Event>, meter: Meter, request: ModelRequest): Promise<Draft | undefined>;
  /** What the endpoint said, if `error` came from it. */
  failureOf(error: unknown): ApiFailure | undefined;
}

/** Adds what all APIs share: the key, the watchdog, accounting, and a fault for whatever goes wrong. */
export function providerFor<Event>(api: Api<Event>): Provider {
  return async (request, credential, watcher) => {
    const { model, stallMs = STALL_MS } = request;
    const key = credential?.baseUrl === model.baseUrl ? credential.key : undefined;
    const meter = new Meter(watcher);
    const unusable = keyFault(model, key);
    if (unusable) return { kind: 'fault', fault: unusable, usage: meter.usage };

    const watchdog = startWatchdog(stallMs);
    const connection = new AbortController();
    const abortConnection = () => connection.abort();
    watchdog.signal.addEventListener('abort', abortConnection);
    watcher.signal.addEventListener('abort', abortConnection);
    let opened = false;
    try {
      watcher.signal.throwIfAborted();
      const events = await api.open(request, transportFor(request, key), connection.signal);
      opened = true;
      const draft = await api.read(tap(events, watchdog.feed), meter, request);
      if (!draft) throw new Error('the stream ended before the reply did');
      return { kind: 'reply', ...finishReply(draft), usage: meter.usage };
    } catch (error) {
      if (watcher.signal.aborted) return { kind: 'aborted', usage: meter.usage };
      const failure = api.failureOf(error);
      const cause = watchdog.signal.aborted ? `nothing came for ${stallMs / 1000} s` : rootCause(error);
      const fault = failure
        ? faultFrom(failure, model, key)
        : connectionFault(model, opened, quote(cause, key));
      return { kind: 'fault', fault, usage: meter.usage };
    } finally {
      watchdog.stop();
      watcher.signal.removeEventListener('abort', abortConnection);
    }
  };
}

function keyFault(model: Model, key: string | undefined): ModelFault | undefined {
  if (!key) return needsKey(model) ? { class: 'credentials', message: keyAdvice(model, key) } : undefined;
  if (/^[ -~]+$/.test(key)) return undefined;
  return {
    class: 'credentials',
    message: `The key holds a line break or another character that cannot be sent. ${keyAdvice(model, key)}`,
  };
}

function connectionFault({ baseUrl }: Model, opened: boolean, cause: string): ModelFault {
  return opened
    ? { class: 'stream', message: `The reply from ${baseUrl} was unusable: ${cause}.` }
    : {
        class: 'outage',
        message: `Could not reach ${baseUrl}: ${cause}. Check the network and the base URL.`,
      };
}

/** "connect ECONNREFUSED" says more than the "Connection error" that wraps it. */
function rootCause(error: unknown): string {
  const { cause } = Object(error) as { cause?: unknown };
  return (cause ? rootCause(cause) : '') || messageOf(error);
}

async function* tap<T>(events: AsyncIterable<T>, onEach: () => void): AsyncIterable<T> {
  for await (const event of events) {
    onEach();
    yield event;
  }
}
