import { oneLine } from '../../../workflows/protocol/text.ts';
import { type Text, bold, cyan, dim, table } from '../../cli/text.ts';
import type { Command } from '../../conversation/commands.ts';

const KEYS = [
  ['enter', 'send; while the agent works, it reads this before its next step'],
  ['alt-enter, ctrl-j', 'start a new line; so does \\ then enter'],
  ['up, down', 'bring back what you sent'],
  ['1, 2, 3, 4', 'answer a request'],
  ['shift-tab', 'switch the mode: ask, auto, plan'],
  ['esc', 'cut the step short, and wait for your next message'],
  ['ctrl-c', 'clear the input, or leave; the session goes on'],
  ['@path', 'show the agent a file; tab completes'],
  ['!command', 'run it in your checkout, and show the agent the output'],
  ['!!command', 'the same, but the agent is not told'],
];

export function helpView(commands: Command[]): Text {
  const usage = commands.map(({ name, hint, description }) => [
    [cyan(`/${name}`), hint && dim(` ${hint}`)],
    oneLine(description, 100),
  ]);
  return [table(KEYS.map(([key, does]) => [bold(key), does])), '\n\n', table(usage)];
}
