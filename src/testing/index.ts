export type { RecordedRequest, ToolResult } from './recorded.ts';
export { type Reply, call, fault, reply, say } from './replies.ts';
export type { Script } from './script.ts';
export { type ScriptedModel, type ScriptedModelOptions, startScriptedModel } from './server.ts';
