import type { CommandEnd } from '../jobs.ts';
import type { ShellSpec } from '../shell.ts';

/** What the runner tells the executor. A command is known by its mark. */
export type Order =
  | { type: 'start'; spec: ShellSpec; ports: number[] }
  | { type: 'input'; mark: string; text: string }
  | { type: 'kill'; mark: string };

/** What the executor tells the runner. */
export type Report =
  /** `env` is what the sandbox adds to a command's environment. */
  | { type: 'ready'; env: Record<string, string> }
  | { type: 'data'; mark: string; base64: string }
  /** `holdsAnything`: commands have left something that would end with the sandbox. */
  | { type: 'ended'; mark: string; end: CommandEnd; holdsAnything?: boolean }
  | { type: 'killed'; mark: string };
