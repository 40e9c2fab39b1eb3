import { once } from 'node:events';
import type { ModelFault } from '../../workflows/protocol/faults.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { networkAdvice, rootCause } from '../system/http.ts';
import { maskSecrets } from '../system/secrets.ts';
import { eventsIn, failureIn } from './apis/events.ts';
import { ApiFailure } from './apis/failures.ts';
import { keyAdvice, needsKey, secretsIn } from './credentials.ts';
import { faultFrom, isRefusal } from './faults.ts';
import { Meter } from './meter.ts';
import { PROVIDERS } from './providers/index.ts';
import type { Provider } from './providers/provider.ts';
import { SignInFailure } from './providers/sign-in.ts';
import { finishReply } from './reply.ts';
import type { Credential, Model, ModelOutcome, ModelRequest, StreamWatcher } from './types.ts';
import { startWatchdog } from './watchdog.ts';
/** Long enough for a local server to load a model, and within the five minutes after which `fetch` gives up. */
const STALL_MS = 270_000;
const LONGEST_QUOTE = 500;

/** What goes with a request beside its content. It is sent only if the credential is for the model's URL. */
export interface Access {
  credential?: Credential;
  /** Those that the configuration gives the model. */
  headers?: Record<string, string>;
}

/** Sends one request, once. Whatever the endpoint does, it resolves. */
export async function sendRequest(
  request: ModelRequest,
  access: Access,
  watcher: StreamWatcher,
): Promise<ModelOutcome> {
  const { model, stallMs = STALL_MS } = request;
  const provider: Provider = PROVIDERS[model.provider];
  const credential = access.credential?.baseUrl === model.baseUrl ? access.credential : undefined;
  const given = Object.entries({ ...credential?.headers, ...access.headers });
  const extra = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value]));
  const meter = new Meter(watcher);
  const failed = (fault: ModelFault): ModelOutcome => ({ kind: 'fault', fault, usage: meter.usage });
  const unusable = accessProblem(model, credential, extra);
  if (unusable) return failed({ class: 'credentials', message: unusable });

  const watchdog = startWatchdog(stallMs);
  const connection = new AbortController();
  const hangUp = (): void => connection.abort();
  const hungUp = once(connection.signal, 'abort').then(() => connection.signal.throwIfAborted() as never);
  watchdog.signal.addEventListener('abort', hangUp);
  watcher.signal.addEventListener('abort', hangUp);
  let opened = false;
  try {
    const headers = {
      ...extra,
      'x-belay-session': headerText(request.session),
      'x-belay-purpose': request.purpose,
    };
    if (watcher.signal.aborted) hangUp();
    // A cloud's sign-in takes no signal.
    const response = await Promise.race([
      hungUp,
      provider.open({ request, credential, headers, signal: connection.signal }),
    ]);
    if (!response.ok) throw await failureIn(response);
    opened = true;
    const events = tap(eventsIn(response), watchdog.feed);
    const draft = await provider.api(model).read(events as AsyncIterable<never>, meter, request);
    if (!draft) throw new Error('the stream ended before the reply did');
    return { kind: 'reply', ...finishReply(draft), usage: meter.usage };
  } catch (error) {
    if (watcher.signal.aborted) return { kind: 'aborted', usage: meter.usage };
    const cause = watchdog.signal.aborted ? `nothing came for ${stallMs / 1000} s` : rootCause(error);
    const said = oneLine(maskSecrets(cause, secretsIn({ ...credential, headers: extra })), LONGEST_QUOTE);
    if (error instanceof SignInFailure) {
      return failed({
        class: 'credentials',
        message: `Could not sign in: ${said}. ${keyAdvice(model, credential)}`,
      });
    }
    if (!(error instanceof ApiFailure)) return failed(connectionFault(model, opened, said));
    if (isRefusal(error))
      return { kind: 'reply', content: [], stopReason: 'refusal', refusal: said, usage: meter.usage };
    return failed(faultFrom(error, said, model, credential));
  } finally {
    watchdog.stop();
    watcher.signal.removeEventListener('abort', hangUp);
  }
}

function accessProblem(
  model: Model,
  credential: Credential | undefined,
  headers: Record<string, string>,
): string | undefined {
  const key = credential?.key ?? '';
  if (!key && !headers.authorization && !headers['x-api-key'] && needsKey(model))
    return keyAdvice(model, credential);
  const flaw = 'holds a line break or another character that cannot be sent';
  if (/[^ -~]/.test(key)) return `The key ${flaw}. ${keyAdvice(model, credential)}`;
  const isSendable = ([name, value]: [string, string]): boolean =>
    /^[\w.-]+$/.test(name) && !/[^\t -~]/.test(value);
  if (Object.entries(headers).every(isSendable)) return undefined;
  return `A header ${flaw}. Check ANTHROPIC_CUSTOM_HEADERS, and "headers" in models["${model.name}"].`;
}

function connectionFault({ baseUrl }: Model, opened: boolean, cause: string): ModelFault {
  return opened
    ? { class: 'stream', message: `The reply from ${baseUrl} was unusable: ${cause}.` }
    : {
        class: 'outage',
        message: `Could not reach ${baseUrl}: ${cause}. ${networkAdvice(baseUrl, cause)}`.trim(),
      };
}

/** Percent-encodes `%` and whatever is not visible ASCII, so that usual ids stay as they are. */
function headerText(text: string): string {
  return text.toWellFormed().replace(/[^!-$&-~]/gu, encodeURIComponent);
}

async function* tap<T>(events: AsyncIterable<T>, onEach: () => void): AsyncIterable<T> {
  for await (const event of events) {
    onEach();
    yield event;
  }
}
