import type { ModelFault } from '../../workflows/protocol/faults.ts';
import type { Effort } from '../../workflows/protocol/options.ts';
import type { ProviderName } from './providers/index.ts';

// The transcript keeps blocks in the shape of the Messages API, exactly as they were sent or received.

export interface TextBlock {
  type: 'text';
  text: string;
}

export interface ImageBlock {
  type: 'image';
  source: {
    type: 'base64';
    media_type: 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';
    data: string;
  };
}

export interface ToolUseBlock {
  type: 'tool_use';
  id: string;
  name: string;
  input: unknown;
}

export interface ToolResultBlock {
  type: 'tool_result';
  tool_use_id: string;
  content: (TextBlock | ImageBlock)[];
  is_error?: boolean;
}

export type ThinkingBlock =
  { type: 'thinking'; thinking: string; signature: string } | { type: 'redacted_thinking'; data: string };

/** What a server of OpenAI's kind sent with a reply and wants back as it was, such as a signature. */
export interface OpaqueBlock {
  type: 'opaque';
  /** What the fields belong to: the message that follows, the call with this id, or an item of their own. */
  of: 'message' | `call ${string}` | 'reasoning';
  fields: Record<string, unknown>;
}

export type Block = TextBlock | ImageBlock | ToolUseBlock | ToolResultBlock | ThinkingBlock | OpaqueBlock;

export interface Message {
  role: 'user' | 'assistant';
  content: Block[];
}

export interface ToolSchema {
  name: string;
  description: string;
  input_schema: { type: 'object' } & Record<string, unknown>;
}

/** Dollars per million tokens. */
export interface Prices {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWrite1h?: number;
  /** A request of more than `above` input tokens costs `factor` times as much, and its output `outputFactor` times. */
  longInput?: { above: number; factor: number; outputFactor?: number };
}

/** What a model can do, wherever it is served. */
export interface Traits {
  window: number;
  maxOutput: number;
  /** How it is asked to think: as Claude since 4.6, with a budget of tokens as earlier ones, or as OpenAI's models. */
  thinking: 'adaptive' | 'budget' | 'reasoning' | 'off';
  /** The efforts that it takes, lowest first. */
  efforts: Effort[];
  /** How long it is asked to cache a prompt. `off` also suits a server that caches unasked. */
  cache: '1h' | '5m' | 'off';
  /** Absent when the price is not known. */
  prices?: Prices;
}

/** Where a provider serves its models. */
export interface Place {
  baseUrl: string;
  region?: string;
  project?: string;
}

/** All that is needed to call a model, but the secrets. Plain data, frozen when a session starts. */
export interface Model extends Traits, Place {
  name: string;
  provider: ProviderName;
  maxTools?: number;
  /** The configuration gives it headers, which are kept apart. */
  hasHeaders?: boolean;
}

/** One entry of `models` in the configuration. */
export interface ModelConfig extends Partial<Traits & Pick<Model, 'provider' | 'baseUrl' | 'maxTools'>> {
  /** The usual name of the model, where its server knows it by another. */
  like?: string;
  headers?: Record<string, string>;
}

/** What lets Belay in at one URL, and may be sent to no other. Only `service install` puts it on disk. */
export interface Credential {
  baseUrl: string;
  /** The `keyVariable` of the provider that it was set for. */
  source?: string;
  /** Empty where headers or a cloud's sign-in take its place. */
  key: string;
  headers?: Record<string, string>;
  /** The variables that a cloud's sign-in reads. */
  variables?: Record<string, string>;
}

export type Purpose = 'step' | 'compaction' | 'judge' | 'audit' | 'memory' | 'plan';

export interface ModelRequest {
  model: Model;
  effort?: Effort;
  system: string;
  tools: ToolSchema[];
  messages: Message[];
  /**
   * Keeps the tools in the request, but lets the model answer only in text. The Messages API then reads the
   * tools and the system prompt from its cache, but not the messages.
   */
  textOnly?: boolean;
  session: string;
  purpose: Purpose;
  /** How long the endpoint may send nothing, or only pings, before the attempt is given up. */
  stallMs?: number;
}

/** Token counts that do not overlap. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWrite1h: number;
}

export type StopReason =
  | 'end_turn'
  | 'stop_sequence'
  | 'tool_use'
  | 'max_tokens'
  | 'pause_turn'
  | 'refusal'
  | 'model_context_window_exceeded'
  | 'schema_enforcement_failed';

/** How one request ended. `usage` is what it cost even when no reply came of it. */
export type ModelOutcome = { usage: Usage } &
  /** `refusal` is the reason that the provider gave for one. */
  (
    | { kind: 'reply'; content: Block[]; stopReason: StopReason; refusal?: string }
    | { kind: 'fault'; fault: ModelFault }
    | { kind: 'aborted' }
  );

export interface StreamWatcher {
  signal: AbortSignal;
  /** The stream has started, or more of it has come: what it has cost so far. */
  onUsage(usage: Usage): void;
  onDelta(kind: 'text' | 'thinking', text: string): void;
  /** A call has arrived whole. The reply may still fail, and an endpoint that does not stream announces none. */
  onCall?(call: ToolUseBlock): void;
}
