/** One thing that a tool call needs. Permission is decided from these, never from the tool's name. */
export type Access =
  | { kind: 'read'; path: string }
  | { kind: 'write'; path: string }
  | { kind: 'command'; command: string; unsandboxed: boolean }
  | { kind: 'host'; host: string }
  /** An MCP or custom tool, whose effects Belay cannot see. */
  | { kind: 'external'; tool: string };
