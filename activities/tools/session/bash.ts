import * as z from 'zod';
import type { Effect } from '../../../workflows/protocol/effects.ts';
import { TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { clip } from '../../../workflows/protocol/text.ts';
import { newJobId } from '../../jobs/background.ts';
import { describeRefusals, howItEnded, runCommand, succeeded } from '../../jobs/command.ts';
import { operations } from '../../jobs/runner.ts';
import { decide } from '../../permissions/decide.ts';
import type { Policy } from '../../permissions/policy.ts';
import type { CommandResult } from '../../runner/jobs.ts';
import { KEPT_AT_EACH_END } from '../../runner/output.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import { changedFiles } from '../../workspace/index.ts';
import { IGNORED, ignoredIf, millisecondsFor } from '../synonyms.ts';
import type { ToolResult } from '../tool.ts';
import { sessionTool, type SessionContext } from './context.ts';

const DEFAULT_TIMEOUT_S = 600;
export const LONGEST_WAIT_S = 7 * 86_400;
const HOSTS_AT_ONCE = 10;

const scriptOrWords = z
  .union([z.string(), z.array(z.string()).transform(scriptOf)], 'expected a string')
  .transform((command) => ({ command }));
const atRoot = ignoredIf('.', 'Commands start at the workspace root. Begin the command with cd');

export const bashTool = sessionTool({
  name: 'bash',
  description: `Run a bash command at the workspace root and get its output. Each call is a new shell, with no terminal or input. It is killed after timeout_s (${DEFAULT_TIMEOUT_S}). Start servers and long builds with background, not with &, then use job.`,
  input: z.strictObject({
    command: z
      .string()
      .regex(/^[^\0]*$/, 'cannot hold a NUL')
      .min(1),
    timeout_s: z.number().positive().max(LONGEST_WAIT_S).optional(),
    background: z.boolean().optional(),
    unsandboxed: z
      .boolean()
      .optional()
      .describe('Only when the sandbox is what made it fail. The user is asked.'),
    ask_for_hosts: z
      .boolean()
      .optional()
      .describe('Asks the user to open the hosts that the sandbox refuses this command.'),
  }),
  synonyms: {
    ...{ command: scriptOrWords, cmd: scriptOrWords, workdir: atRoot, cwd: atRoot },
    ...{ timeout: millisecondsFor('timeout_s'), timeout_ms: millisecondsFor('timeout_s') },
    ...{ run_in_background: 'background', is_background: 'background' },
    ...{ dangerouslyDisableSandbox: 'unsandboxed', with_escalated_permissions: 'unsandboxed' },
    sandbox_permissions: z
      .enum(['use_default', 'require_escalated'])
      .transform((asked) => ({ unsandboxed: asked === 'require_escalated' })),
    ...{ description: IGNORED, justification: IGNORED },
  },
  claudeName: 'Bash',
  category: 'execute',
  ruleKind: 'bash',
  toolsets: ['research', 'planning'],
  changesFiles: true,
  guidelines: ['Check your work by running it. Prefer the file tools to cat, sed, find and grep.'],
  readOnly: false,
  summary: ({ command }) => `bash: ${command}`,
  access: ({ command, unsandboxed = false }) => [{ kind: 'command', command, unsandboxed }],
  waits: ({ command }) => /\bsleep\s+\d/.test(command),

  async run({ command, timeout_s, background, unsandboxed, ask_for_hosts }, context) {
    const { work, policy } = context;
    const seconds = timeout_s ?? (background ? undefined : DEFAULT_TIMEOUT_S);
    const key = background ? await newJobId(work) : undefined;
    const result = await runCommand(work, policy, {
      key,
      command,
      background,
      unsandboxed,
      timeoutMs: seconds && seconds * 1000,
    });
    if (result.status === 'running') return { text: `Started in the background as ${key}.` };
    const effect = ask_for_hosts ? askForHosts(command, result.refusedHosts, policy) : undefined;
    return { ...(await describeCommand(result, context, effect !== undefined)), effect };
  },
});

/** Codex gives a command as its words, most often `["bash", "-lc", script]`. */
function scriptOf(words: string[]): string {
  const [program, flag, script, ...rest] = words;
  const isScript = program === 'bash' && (flag === '-c' || flag === '-lc') && rest.length === 0;
  return isScript && script ? script : words.map(shellQuote).join(' ');
}

/** A command's output, then whatever else the model needs in order to act on it. */
export async function describeCommand(
  result: CommandResult,
  context: SessionContext,
  isAsking = false,
): Promise<ToolResult> {
  const { status, output, outputProblem, dropped, refusedHosts } = result;
  const isError = status !== 'running' && !succeeded(result);
  const remarks = [
    outputProblem,
    dropped > 0 &&
      `Only the first and last ${KEPT_AT_EACH_END} characters or so were kept. For all of it, send it to a file.`,
    (!succeeded(result) || !output.trim()) && `The command ${howItEnded(result)}.`,
    status === 'timed-out' && 'Give it a longer timeout_s, or run it in the background.',
    status === 'lost' && `It has not been run again. ${await describeChanges(context)}`,
    ...describeRefusals(result),
    !isAsking &&
      askableHosts(refusedHosts, context.policy).length > 0 &&
      'Do without it if you can. If you cannot, run the command again with ask_for_hosts: true.',
  ].filter(Boolean);
  const text = [output.trimEnd(), remarks.length > 0 && `[${remarks.join(' ')}]`].filter(Boolean).join('\n');
  return { text, isError };
}

async function describeChanges({ work, files }: SessionContext): Promise<string> {
  const { workspace } = work.spec;
  const now = await operations(work)('currentTree', workspace, files.checkpoint);
  const changed = await changedFiles(workspace.repo, files.checkpoint, now);
  if (changed.length === 0) return 'No file has changed in this step.';
  return `Files changed in this step: ${changed.map(({ path, status }) => `${path} (${status})`).join(', ')}.`;
}

/** Not those that a rule denies. Only the configuration can open a local port. */
function askableHosts(refused: string[], policy: Policy): string[] {
  return refused
    .filter((host) => /^[\w.-]+$/.test(host) && decide([{ kind: 'host', host }], policy).verdict !== 'deny')
    .slice(0, HOSTS_AT_ONCE);
}

function askForHosts(command: string, refused: string[], policy: Policy): Effect | undefined {
  const hosts = askableHosts(refused, policy);
  const grants = hosts.map((host) => `fetch(${host})`);
  return hosts.length > 0
    ? { kind: 'hosts', command: clip(command, TEXT_LIMITS.preview), hosts, grants }
    : undefined;
}
