// What commands share in how they are declared, and the parsers of their values.
import { type Command, InvalidArgumentError } from 'commander';

export interface JsonFlag {
  json?: boolean;
}

/** Adds a command that takes `--json`. `usage` is its name and arguments, as commander writes them. */
export function define(program: Command, usage: string, summary: string, ...examples: string[]): Command {
  const command = program.command(usage).description(summary).option('--json', 'print only JSON');
  if (examples.length === 0) return command;
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  ${line}`).join('\n')}`);
}

export function amount(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Expected a number, such as 5 or 2.50.');
}

export function count(text: string): number {
  if (/^\d{1,15}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Expected a whole number, such as 40.');
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
