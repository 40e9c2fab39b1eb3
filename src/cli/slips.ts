// Help with two slips that commander does not explain: text that looks like an option, and an option given twice.
import type { Command } from 'commander';
import { repeated } from './arguments.ts';
import { err } from './output.ts';
import { belay, render, yellow } from './text.ts';

/** The arguments that may well start with a dash. */
const FREE_TEXT = ['task', 'message', 'text', 'fact', 'paths'];

/** Applies to `command` and all below it. `path` is the words that lead to it. */
export function explainSlips(command: Command, path: string[] = []): void {
  hintAtDoubleDash(command, path);
  warnOfRepeats(command);
  for (const below of command.commands) explainSlips(below, [...path, below.name()]);
}

function hintAtDoubleDash(command: Command, path: string[]): void {
  const names = command.registeredArguments.map((argument) => argument.name());
  const text = names.pop() ?? '';
  if (!FREE_TEXT.includes(text)) return;
  const example = belay(...path, ...[...names, '--', text].map((word) => word.toUpperCase()));
  const hint = `If that is no option, put it last, after two dashes: ${render(example)}\n`;
  command.configureOutput({
    outputError(message, write) {
      const isUnexplained = message.startsWith('error: unknown option') && !message.includes('(Did you mean');
      write(isUnexplained ? message + hint : message);
    },
  });
}

function warnOfRepeats(command: Command): void {
  for (const option of command.options) {
    if (!(option.required || option.optional) || option.variadic || option.parseArg === repeated) continue;
    const values = new Set<string>();
    command.on(`option:${option.name()}`, (value: string) => {
      if (!values.has(value) && values.add(value).size === 2)
        err.print([yellow('! '), `${option.long} takes one value, so only the last one given is used.`]);
    });
  }
}
