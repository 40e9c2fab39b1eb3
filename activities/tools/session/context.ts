import type { Files } from '../../../workflows/protocol/activities.ts';
import type { StepFiles } from '../../../workflows/protocol/session.ts';
import type { Access } from '../../permissions/access.ts';
import { mayRead } from '../../permissions/decide.ts';
import { resolveGivenPath } from '../../permissions/paths.ts';
import type { Policy } from '../../permissions/policy.ts';
import type { Spec } from '../../session/spec.ts';
import type { Work } from '../../session/work.ts';
import { savedOutput } from '../../store/transcript/outputs.ts';
import type { FileContext, Tool } from '../tool.ts';

export interface SessionContext extends FileContext {
  work: Work;
  policy: Policy;
  /** The workspace as it was when the last step ended. */
  files: Files;
  /** The steps that have ended, but whose records the store has yet to take. */
  unsavedSteps: StepFiles[];
  /** The transcript, up to the reply that made the call. */
  head: string;
  grants: string[];
}

/** A tool that knows which session it serves. Any file tool is one too. */
export interface SessionTool<Input = unknown> extends Omit<Tool<Input, SessionContext>, 'access'> {
  access(input: Input, spec: Spec): Access[];
  /** Whether the session gets the tool at all. By default it does. */
  offered?(spec: Spec): boolean;
  /** For a tool that does something else in some sessions. Undefined stands for its `description`. */
  descriptionFor?(spec: Spec): string | undefined;
  /** For a tool that is read-only for some inputs. */
  readOnlyFor?(input: Input, spec: Spec): boolean;
  /** Whether the call waits for something, so that making it again and again is no sign of being stuck. */
  waits?(input: Input): boolean;
}

/** Infers a tool's input type from its schema. */
export function sessionTool<Input>(definition: SessionTool<Input>): SessionTool<Input> {
  return definition;
}

/** File tools run in the worker, outside the sandbox, so they see the disk only through this. */
export function fileContext(work: Work, policy: Policy): FileContext {
  return {
    signal: work.signal,
    root: policy.root,
    resolve: (path) => resolveGivenPath(policy.root, path, policy.userHome, policy.mountedAt),
    mayRead: (path) => mayRead(path, policy),
    savedOutput: (id) => savedOutput(work.store, id),
  };
}
