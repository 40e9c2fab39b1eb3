import { Command, Option } from 'commander';
import { UsageError } from '../../../activities/system/errors.ts';
import { out } from '../output.ts';
import { type SessionFlags, addSessionFlags, startOptions } from '../session-flags.ts';

export function chat(program: Command): void {
  const command = program
    .command('chat [message]')
    .description('work with the agent in this folder; `belay` alone does the same')
    .option('-c, --continue', "reopen this repository's last session");
  addConversationFlags(command, ['--detach']).action(
    async (message: string | undefined, flags: SessionFlags & { continue?: boolean }) => {
      if (flags.continue) refuseSettings(command);
      if (!canDraw()) {
        throw new UsageError(
          'A conversation needs a terminal. Without one, use `belay run "TASK"`, or see `belay --help`.',
        );
      }
      const { task, ...options } = await startOptions(message ?? (flags.file ? undefined : ''), flags);
      const { converse, reopen } = await import('../../terminal/open.ts');
      await (flags.continue ? reopen(options.repo, task) : converse(options, task));
    },
  );
}

export function acp(program: Command): void {
  const command = program.command('acp').description('serve an editor, by the Agent Client Protocol');
  addConversationFlags(command, ['--detach', '--file', '--id', '--repo']).action(
    async (flags: SessionFlags) => {
      const [options, { serve }] = await Promise.all([startOptions('', flags), import('../../acp/serve.ts')]);
      await serve(options, program.version() ?? '');
    },
  );
}

/** `belay` alone, or with only the options of a session, stands for `belay chat`. */
export function withDefaultCommand(argv: string[]): string[] {
  const [node = '', script = '', first, ...rest] = argv;
  if (first === undefined) return canDraw() ? [...argv, 'chat'] : argv;
  return /^-(?!(h|V|-help|-version)$)/.test(first) ? [node, script, 'chat', first, ...rest] : argv;
}

export function canDraw(): boolean {
  return out.isTerminal && process.stdin.isTTY === true;
}

/** A session that has begun has its settings, so a flag for one would be silently lost. */
function refuseSettings(command: Command): void {
  const given = command.options.find((option) => {
    const name = option.attributeName();
    const isGiven =
      command.getOptionValueSource(name) === 'cli' && option.negate === (command.opts()[name] === false);
    return isGiven && !['continue', 'repo', 'file'].includes(name);
  });
  if (!given) return;
  throw new UsageError(
    `${given.long} is for a new session, so it cannot go with --continue. Shift-Tab, /budget and \`belay set\` change one that has begun.`,
  );
}

/** Adds the options of `run`, with help texts that give a conversation's defaults. */
function addConversationFlags(command: Command, leftOut: string[]): Command {
  for (const option of addSessionFlags(new Command()).options) {
    if (leftOut.includes(option.long ?? '')) continue;
    if (option.long === '--mode') option.description = 'what needs approval; ask by default';
    command.addOption(option);
    if (option.long !== '--in-place') continue;
    option.description = 'work in your checkout (the default)';
    command.addOption(new Option('--no-in-place', 'work in a private clone').helpGroup('Workspace:'));
  }
  return command;
}
