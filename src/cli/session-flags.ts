// The task and the options of every command that starts a session.
import { Option, type Command } from 'commander';
import { createReadStream } from 'node:fs';
import type * as z from 'zod';
import { UsageError, messageOf } from '../../activities/system/errors.ts';
import type { SessionOptions } from '../../workflows/protocol/options.ts';
import type { StartOptions } from '../client/start.ts';
import { amount, count, repeated, type JsonFlag } from './arguments.ts';

const TASK_LIMIT_BYTES = 2_000_000;

export interface SessionFlags extends JsonFlag, Omit<SessionOptions, 'budget'> {
  file?: string;
  detach?: boolean;
  id?: string;
  repo?: string;
  maxUsd?: number;
  maxTokens?: number;
  maxSteps?: number;
  maxMinutes?: number;
}

export function addPullFlags(command: Command, canSplit: boolean): Command {
  command
    .option('--draft', 'open it as a draft')
    .option('--remote <name>', "the remote to push to (default: the base branch's, or origin)")
    .option('--base <branch>', 'the branch to merge into (default: the one that the work began on)');
  if (!canSplit) return command;
  return command.option(
    '--split <owners|dir|n>',
    'several of a campaign: by CODEOWNERS, by folder, or with at most n files',
    (value) => (/^\d+$/.test(value) ? Number(value) : value),
  );
}

export function addSessionFlags(command: Command, isCampaign = false): Command {
  const choice = (flags: string, help: string, choices: string[]) => new Option(flags, help).choices(choices);
  command
    .option('-f, --file <file>', 'read the task from a file')
    .option('-d, --detach', 'start the session and return')
    .option('--exit-on-request', 'exit with 3 when a person is needed; the session stays parked')
    .option('--id <id>', 'name the session; the same id and task again joins it')
    .optionsGroup('Workspace:')
    .option('--repo <dir|url>', 'the repository (default: this one)')
    .option('--dirty', 'take uncommitted changes along')
    .option('--in-place', 'work in your checkout, not in a private clone')
    .option('--setup <command>', 'run this first, such as "npm ci"')
    .optionsGroup('Checks:')
    .option('--verify <command>', 'the session is done only when this passes')
    .option('--verify-timeout <duration>', 'time limit for verify (default: 1h)')
    .option('--verify-retries <n>', 'run a failing verify again (default: 0; 1 in campaigns)', count)
    .option('--known-failures', 'tests that failed before any work may go on failing')
    .option('--results <glob>', 'where verify writes JUnit XML or TAP, if Belay cannot tell')
    .addOption(
      choice('--guard <mode>', 'what becomes of changes to the checks; ask by default', [
        'ask',
        'report',
        'off',
      ]),
    )
    .option('--protect <glob>', 'paths that the agent may not change (repeatable)', repeated)
    .option('--judge <criteria>', 'have an auditor hold the result to the task and to this')
    .option('--review', 'wait for a person to accept the result')
    .optionsGroup('Model:')
    .option('--model <name>', 'the model that does the work')
    .option('--plan-model <name>', 'the model that plans; implies --mode plan')
    .option('--fallback-model <name>', 'takes over after a refusal or a long overload')
    .addOption(choice('--effort <level>', 'how hard it thinks', ['low', 'medium', 'high', 'xhigh', 'max']))
    .optionsGroup('Permissions:')
    .addOption(choice('--mode <mode>', 'what needs approval; auto by default', ['plan', 'ask', 'auto']))
    .addOption(choice('--sandbox <state>', 'off says that this machine is the sandbox', ['on', 'off']))
    .option('--approval-timeout <duration>', 'deny a tool call that nobody answers in time')
    .optionsGroup('Budget (a spent budget parks the session until you raise it):')
    .option('--max-usd <n>', 'dollars (default: 20)', amount)
    .option('--max-tokens <n>', 'tokens', count)
    .option('--max-steps <n>', 'model replies', count)
    .option('--max-minutes <n>', 'working time; parked or asleep does not count', amount)
    .optionsGroup('Pull request:')
    .option('--pr', 'open one once the work is done, and follow it')
    .option('--no-pr', 'open none, whatever the config says');
  return addPullFlags(command, isCampaign);
}

/** What the flags say, checked. Those that were not given are left to the configuration. */
export async function startOptions(task: string | undefined, flags: SessionFlags): Promise<StartOptions> {
  const { pullOptions, sessionOptions } = await import('../../workflows/protocol/options.ts');
  const { maxUsd: usd, maxTokens: tokens, maxSteps: steps, maxMinutes: minutes } = flags;
  const limits = Object.entries({ usd, tokens, steps, minutes }).filter(([, limit]) => limit !== undefined);
  const budget = limits.length > 0 && { budget: Object.fromEntries(limits) };
  const options = checkFlags(sessionOptions, { ...flags, ...budget });
  const [stray] = Object.keys(checkFlags(pullOptions, flags));
  if (stray && !options.pr) throw new UsageError(`--${stray} is for a pull request. Add --pr.`);
  return { ...options, id: flags.id, repo: flags.repo, task: await readTask(task, flags.file) };
}

/** The flags that `schema` knows. */
export function checkFlags<Schema extends z.ZodObject>(schema: Schema, flags: object): z.infer<Schema> {
  const { data, error } = schema.strip().safeParse(flags);
  if (!error) return data as z.infer<Schema>;
  const flag = (name: unknown): string => `--${String(name).replace(/[A-Z]/g, '-$&').toLowerCase()}`;
  throw new UsageError(error.issues.map(({ path, message }) => `${flag(path[0])}: ${message}`).join('\n'));
}

async function readTask(argument: string | undefined, file: string | undefined): Promise<string> {
  if (argument !== undefined && file !== undefined) throw new UsageError('Give a task or --file, not both.');
  if (argument !== undefined && argument !== '-') return argument;
  const source = file ?? argument;
  if (source === undefined) throw new UsageError('Say what to do: belay run "fix the failing tests"');

  const name = source === '-' ? 'standard input' : source;
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of (source === '-'
      ? process.stdin
      : createReadStream(source)) as AsyncIterable<Buffer>) {
      size += piece.length;
      if (size > TASK_LIMIT_BYTES) throw new Error('it is over 2 MB. Put long material in the repository');
      pieces.push(piece);
    }
    return new TextDecoder('utf-8', { fatal: true })
      .decode(Buffer.concat(pieces))
      .replace(/\r\n?/g, '\n')
      .trim();
  } catch (error) {
    throw new UsageError(`The task could not be read from ${name}: ${messageOf(error)}.`);
  }
}
