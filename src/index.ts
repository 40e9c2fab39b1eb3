export { type ToolContext, type ToolDefinition, defineTool } from '../activities/extensions/custom/define.ts';
export { BelayError, UsageError } from '../activities/support/errors.ts';
export type { SessionEvent } from '../workflows/protocol/events.ts';
export type { Budget } from '../workflows/protocol/options.ts';
export type { Request } from '../workflows/protocol/status.ts';
export { type Client, type ConnectOptions, connect } from './client/client.ts';
export type { SessionStatus as Status } from './client/inspect.ts';
export type { Session } from './client/session.ts';
export type { StartOptions } from './client/start.ts';
