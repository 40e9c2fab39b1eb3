import { sha256 } from '../system/hash.ts';
import type { SandboxPolicy } from './sandbox/policy.ts';

export interface CommandJob {
  kind: 'command';
  /** A bash script. */
  command: string;
  cwd: string;
  /** The whole environment. Nothing of the worker's or the runner's is added. */
  env: Record<string, string | undefined>;
  stdin?: string;
  /** Time asleep or frozen does not count. Half an hour by default; no limit in the background. */
  timeoutMs?: number;
  /** Answer `running` once it has started, and let other jobs run beside it. */
  background?: boolean;
  sandbox?: SandboxPolicy;
  /** The id of its session. */
  owner?: string;
  /** What it leaves running serves the workspace, as a setup's database does, and so outlasts its session. */
  lasting?: boolean;
}

/** A program that stays to answer questions, each a line of JSON. It changes no files, so it needs no key. */
export type Service = Pick<CommandJob, 'command' | 'cwd' | 'env' | 'sandbox'> & { idleMs: number };

export type ServiceReply =
  | { status: 'answered'; answer: unknown }
  | { status: 'not-running' }
  /** It could not start, died or hung. The next question starts it again. */
  | { status: 'failed'; problem: string };

export type CommandEnd =
  | { status: 'exited'; code: number }
  | { status: 'timed-out' | 'stopped' }
  /** Its runner or sandbox died under it. It may have done any part of its work. */
  | { status: 'lost' }
  /** Nothing ran: the sandbox could not start, say, or the folder is gone. */
  | { status: 'not-started'; problem: string };

export interface Output {
  /** Standard output and error in the order written. A line in it marks where text was dropped. */
  output: string;
  /** How many characters were dropped. */
  dropped: number;
  /** The `from` that asks for what follows this output. */
  next: number;
}

/** Only a background job, or one that is watched, is ever seen `running`. */
export type CommandState = (CommandEnd | { status: 'running' }) & {
  /** What the sandbox kept it from reaching: a host, or `localhost:PORT`. */
  refusedHosts: string[];
  /** For a command that may reach any host: those that it did, beyond the allowed ones. */
  reachedHosts?: string[];
  /** Why the output stops short, if it could not be written. */
  outputProblem?: string;
};
export type CommandResult = CommandState & Output;

/** A file as a tool found it and as it should become. `undefined` stands for no file. */
export interface FileChange {
  /** Absolute, with symlinks resolved. */
  path: string;
  before: Uint8Array | undefined;
  after: Uint8Array;
  /** Set if the file also moves. Nothing may be there yet. */
  moveTo?: string;
}

export interface ChangesJob {
  kind: 'changes';
  /** Nothing outside this folder is written. */
  root: string;
  /** `before` is a hash, and `after` the content in base64. Either is absent for no file. */
  files: { path: string; before?: string; after?: string; modeFrom?: string }[];
  /** Recorded with the intent and returned with the result: what to say once the files have changed. */
  note: string;
}

export type ChangesResult =
  { status: 'applied'; note: string } | { status: 'refused'; problem: string } | { status: 'stopped' };

export interface OperationJob {
  kind: 'operation';
  name: string;
  /** Each is wrapped, because JSON would turn an `undefined` in a list into `null`. */
  args: { value?: unknown }[];
}

export interface OperationResult {
  status: 'done';
  value?: unknown;
}

export type Job = CommandJob | ChangesJob | OperationJob;
export type Outcome = CommandState | ChangesResult | OperationResult;

export function changesJob(root: string, changes: FileChange[], note = ''): ChangesJob {
  const files = changes.flatMap(({ path, moveTo, ...bytes }): ChangesJob['files'] => {
    const before = bytes.before && sha256(bytes.before);
    const after = Buffer.from(bytes.after).toString('base64');
    if (!moveTo) return [{ path, before, after }];
    // The new file comes first, so that a crash in between leaves two copies rather than none.
    return [
      { path: moveTo, after, modeFrom: path },
      { path, before },
    ];
  });
  return { kind: 'changes', root, files, note };
}
