import { clipMiddle, oneLine } from '../../../workflows/protocol/text.ts';
import type { Policy } from '../../permissions/policy.ts';
import type { Hook, Hooks } from '../../session/settings/hooks.ts';
import type { Work } from '../../session/work.ts';
import { howItEnded, runCommand } from '../command.ts';
import { type Verdict, verdictOf } from './verdict.ts';

const DEFAULT_TIMEOUT_S = 600;
const NAME_LENGTH = 80;
const LOGGED_CHARACTERS = 2000;

export interface HookRun extends Verdict {
  /** Such as "The Stop hook `make lint`". */
  who: string;
  /** Such as "exited with status 2". */
  how: string;
}

interface Occasion {
  event: keyof Hooks;
  /** The hook's place among those of this event, which makes its job's key. */
  position: number;
  policy: Policy;
  payload: object;
}

/** Runs a hook as a job, so that a retry gets its first verdict. */
export async function runHook(work: Work, hook: Hook, occasion: Occasion): Promise<HookRun> {
  const { event, position, policy, payload } = occasion;
  const common = { hook_event_name: event, session_id: work.session.id, cwd: rootFor(work, hook, policy) };
  const result = await runCommand(work, policy, {
    key: hookKey(work, event, position),
    title: `hook: ${nameOf(hook)}`,
    command: `export CLAUDE_PROJECT_DIR="$PWD" BELAY_WORKSPACE="$PWD"; ${hook.command}`,
    stdin: `${JSON.stringify({ ...common, ...payload })}\n`,
    timeoutMs: (hook.timeout ?? DEFAULT_TIMEOUT_S) * 1000,
    unsandboxed: hook.unsandboxed,
  });
  return { ...verdictOf(result), who: `The ${event} hook \`${nameOf(hook)}\``, how: howItEnded(result) };
}

/** Where the hook sees the workspace, which in the sandbox may be at the checkout's path. */
export function rootFor({ spec }: Work, { unsandboxed }: Hook, { root, mountedAt = root }: Policy): string {
  return spec.sandbox === 'on' && !unsandboxed ? mountedAt : root;
}

export function hookKey({ key }: Work, event: keyof Hooks, position: number): string {
  return `${key}-${event.toLowerCase()}-${position}`;
}

export function nameOf({ statusMessage, command }: Hook): string {
  return oneLine(statusMessage ?? command, NAME_LENGTH);
}

export function logged(text: string): string {
  return clipMiddle(text, LOGGED_CHARACTERS, () => '…');
}

/** A guard that crashes stops nothing, and its owner should know. */
export function warnOfFailure({ log }: Work, { who, how, text }: HookRun): void {
  log.note(`${who} ${how}, which blocks nothing: only status 2 does.\n${logged(text)}`.trim(), 'warning');
}
