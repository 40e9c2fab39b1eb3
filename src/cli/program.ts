import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { packageFile } from '../../activities/system/home.ts';
import { approve, deny, inbox, show } from './commands/answer.ts';
import { campaign } from './commands/campaign.ts';
import { acp, chat, withDefaultCommand } from './commands/chat.ts';
import { demo } from './commands/demo.ts';
import { diff } from './commands/diff.ts';
import { doctor } from './commands/doctor.ts';
import { down, service, up, worker } from './commands/engine.ts';
import { gc } from './commands/gc.ts';
import { log } from './commands/log.ts';
import { ls } from './commands/ls.ts';
import { memory } from './commands/memory.ts';
import { notes } from './commands/notes.ts';
import { pr } from './commands/pr.ts';
import { merge, report, rm } from './commands/result.ts';
import { attach, run } from './commands/run.ts';
import { set } from './commands/set.ts';
import { skills } from './commands/skills.ts';
import { status, wait } from './commands/status.ts';
import { budget, pause, resume, send, stop } from './commands/steer.ts';
import { checkpoints, fork, rewind, sync } from './commands/time-travel.ts';
import { trust } from './commands/trust.ts';
import { ui } from './commands/ui.ts';
import { retry, skip, units } from './commands/units.ts';
import { usage } from './commands/usage.ts';
import { fail } from './exit.ts';
import { err } from './output.ts';
import { explainSlips } from './slips.ts';

/** Every command loads these files, so they import whatever is slow to load only when they run. */
const COMMANDS: Record<string, ((program: Command) => void)[]> = {
  'Start:': [chat, run, campaign, demo],
  'Look:': [ls, status, attach, wait, log, diff, usage, ui],
  'Answer and steer:': [inbox, show, approve, deny, send, set, budget, pause, resume, stop],
  'Tune a campaign:': [units, retry, skip, notes],
  'Go back, or catch up:': [checkpoints, rewind, fork, sync],
  'Take the result:': [report, pr, merge, rm, gc],
  'Teach:': [skills, memory],
  'Set up:': [doctor, trust, up, down, service, worker, acp],
};

const EPILOGUE = `
Examples:
  belay demo
  belay --continue
  belay run "fix the failing tests" --verify "npm test"

An id may be shortened to any unique prefix.

Exit status: 0 fine or done, 1 error or failed, 2 wrong usage or configuration,
3 needs a person, 4 stopped, 124 timed out, 130 detached with Ctrl-C.`;

export async function runProgram(argv: string[]): Promise<void> {
  const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string };
  const program = new Command('belay')
    .description('A coding agent for work that takes hours or days.')
    .version(version)
    .enablePositionalOptions()
    .addHelpText('after', EPILOGUE)
    .showHelpAfterError('Add --help to see the usage.')
    .configureHelp({ subcommandTerm })
    .configureOutput({ writeErr: (text) => err.write(text) })
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  program.helpCommand('help [command]', 'show how to use a command');
  explainSlips(program);
  await program.parseAsync(withDefaultCommand(argv)).catch(fail);
}

/** Nearly every command has options, so the list leaves that out. */
function subcommandTerm(command: Command): string {
  return `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim();
}
