import type { ModelFault } from '../../workflows/protocol/faults.ts';
import type { Effort } from '../../workflows/protocol/options.ts';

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

export type Block = TextBlock | ImageBlock | ToolUseBlock | ToolResultBlock | ThinkingBlock;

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
  /** Every price is multiplied by `factor` for a request of more than `above` input tokens. */
  longInput?: { above: number; factor: number };
}

/** One entry of `models` in the configuration. */
export interface ModelConfig {
  provider?: 'anthropic' | 'openai';
  baseUrl?: string;
  window?: number;
  maxOutput?: number;
  prices?: Prices;
}

/** All that is needed to call a model, but the key. Plain data, frozen when a session starts. */
export interface Model {
  name: string;
  provider: 'anthropic' | 'openai';
  baseUrl: string;
  window: number;
  maxOutput: number;
  /** Whether the model takes adaptive thinking and an effort. */
  adaptive: boolean;
  /** Absent when the price is not known. */
  prices?: Prices;
}

/** A key, with the only URL that it may be sent to. Lives in memory. */
export interface Credential {
  baseUrl: string;
  key: string;
  kind: 'api-key' | 'auth-token';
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
export type ModelOutcome = { usage: Usage } & (
  | { kind: 'reply'; content: Block[]; stopReason: StopReason }
  | { kind: 'fault'; fault: ModelFault }
  | { kind: 'aborted' }
);

export interface StreamWatcher {
  signal: AbortSignal;
  /** The stream has started, or more of it has come: what it has cost so far. */
  onUsage(usage: Usage): void;
  onDelta(kind: 'text' | 'thinking', text: string): void;
}

/** Sends one request, once. Whatever the endpoint does, it resolves. */
export type Provider = (
  request: ModelRequest,
  credential: Credential | undefined,
  watcher: StreamWatcher,
) => Promise<ModelOutcome>;
