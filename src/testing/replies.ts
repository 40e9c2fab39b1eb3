import type { StopReason, Usage } from '../../activities/model/types.ts';

export type ScriptedBlock =
  | { type: 'text'; text: string }
  /** `cut` sends only the first half of the input's JSON. `json` is sent in its place, as it is. */
  | { type: 'tool_use'; name: string; input: unknown; cut?: boolean; json?: string };

/** An error as an API reports it. */
export interface ApiError {
  status: number;
  message: string;
  code?: string;
  /** Seconds. */
  retryAfter?: number;
}

/** What happens to a stream once half of it is sent. */
export type Mishap =
  | { kind: 'error'; error: ApiError }
  | { kind: 'stall' | 'pings' | 'close' | 'reset' }
  | { kind: 'hang'; until: Promise<unknown> };

/** What the model does with one request. Plain data: spread a built reply to change a field. */
export interface Reply {
  blocks: ScriptedBlock[];
  /** The text of the signed thinking block that opens the reply (empty by default), or false for none. */
  thinking?: string | false;
  /** By default `tool_use` if the reply has a call, else `end_turn`. */
  stopReason?: StopReason | (string & {});
  /** The reason that the Messages API gives for a refusal. */
  refusal?: string;
  /** Counts to report in place of the simulated ones. */
  usage?: Partial<Usage>;
  /** How long to wait before answering. */
  delayMs?: number;
  /** Answer with this error, and no stream. */
  error?: ApiError;
  mishap?: Mishap;
}

export function say(text: string): Reply {
  return { blocks: [{ type: 'text', text }] };
}

export function call(name: string, input: unknown = {}): Reply {
  return { blocks: [{ type: 'tool_use', name, input }] };
}

/** One reply made of several: `reply(say('Reading both.'), call('read', a), call('read', b))`. */
export function reply(...parts: Reply[]): Reply {
  return parts.reduce((whole, part) => ({ ...whole, ...part, blocks: [...whole.blocks, ...part.blocks] }), {
    blocks: [],
  });
}

const UNFINISHED = say('This reply is never finished, so no part of it should be kept.');

export const fault = {
  /** An HTTP error. `retryAfter` is in seconds. */
  status: (status: number, details: Partial<Omit<ApiError, 'status'>> = {}): Reply => ({
    blocks: [],
    error: { status, message: `Scripted error ${status}`, ...details },
  }),
  /** A 429 that waiting does not fix. */
  spentAccount: (): Reply =>
    fault.status(429, { message: 'The spend limit is reached', code: 'enforced_spend_limit_reached' }),
  /** The 400 for a request that exceeds the window. */
  overflow: (): Reply => fault.status(400, { message: 'prompt is too long' }),
  /** An error event inside a stream, of the type that belongs to `status`. */
  streamError: (status = 529): Reply => ({
    ...UNFINISHED,
    mishap: { kind: 'error', error: { status, message: 'Scripted error in the stream' } },
  }),
  /** The stream goes silent. */
  stall: (): Reply => ({ ...UNFINISHED, mishap: { kind: 'stall' } }),
  /** The stream carries only pings from some point on. */
  pings: (): Reply => ({ ...UNFINISHED, mishap: { kind: 'pings' } }),
  /** The response ends cleanly, before the reply does. */
  earlyClose: (): Reply => ({ ...UNFINISHED, mishap: { kind: 'close' } }),
  /** The connection drops in the middle of the response. */
  reset: (): Reply => ({ ...UNFINISHED, mishap: { kind: 'reset' } }),
  /** Streams half of `held`, and the rest once `until` resolves. */
  hang: (held: Reply, until: Promise<unknown>): Reply => ({ ...held, mishap: { kind: 'hang', until } }),
  /** `max_tokens` strikes in the middle of this call's input. */
  cutCall: (name: string, input: unknown): Reply => ({
    blocks: [{ type: 'tool_use', name, input, cut: true }],
    stopReason: 'max_tokens',
  }),
  /** A call whose input is this text, be it JSON or not. */
  rawCall: (name: string, json: string): Reply => ({
    blocks: [{ type: 'tool_use', name, input: json, json }],
  }),
  refusal: (reason: string): Reply => ({ blocks: [], stopReason: 'refusal', refusal: reason }),
  /** A reply of nothing but white space. */
  blank: (): Reply => say('\n\n'),
  stop: (stopReason: NonNullable<Reply['stopReason']>, stopped: Reply = { blocks: [] }): Reply => ({
    ...stopped,
    stopReason,
  }),
};
