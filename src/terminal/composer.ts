import { type Choice, choicesOf } from '../conversation/choices.ts';
import type { Command } from '../conversation/commands.ts';
import type { Request } from '../../workflows/protocol/status.ts';
import { type Input, cleared, edit, withText, textOf } from './input.ts';
import type { Key } from './keys.ts';

/** What a person is writing, and where they are in the menu of commands. */
export interface Composer {
  input: Input;
  selected: number;
}

export type Intent =
  | { kind: 'submit'; text: string }
  | { kind: 'choose'; choice: Choice }
  | { kind: 'interrupt' | 'redraw' | 'suspend' | 'leave' };

/** The commands that the input could be the start of. */
export function menuFor(input: Input, commands: Command[]): Command[] {
  const typed = textOf(input).toLowerCase();
  // A command that Up has brought back leaves the arrow keys to the history.
  if (!/^\/\S*$/.test(typed) || input.newer.length > 0) return [];
  const names = (command: Command): string => `/${command.name.toLowerCase()}`;
  return commands
    .filter((command) => names(command).startsWith(typed))
    .sort((a, b) => Number(names(b) === typed) - Number(names(a) === typed));
}

/**
 * What one key does. Pure. Requests are answered with digits, and only from an empty input, because a letter
 * may be the start of a sentence.
 */
export function press(
  composer: Composer,
  key: Key,
  commands: Command[],
  request?: Request,
): [Composer, Intent?] {
  const { input, selected } = composer;
  const text = textOf(input);
  const menu = menuFor(input, commands);
  const command = menu[selected];
  const typing = (next: Input): Composer => ({ input: next, selected: 0 });
  const choice = request && text === '' && key.name === 'typed' && choicesOf(request)[Number(key.text) - 1];
  if (choice) return [composer, { kind: 'choose', choice }];

  switch (key.name) {
    case 'return': {
      if (input.before.endsWith('\\'))
        return [typing({ ...input, before: `${input.before.slice(0, -1)}\n` })];
      const line = command ? `/${command.name}` : text;
      return line.trim()
        ? [typing(cleared(withText(input, line))), { kind: 'submit', text: line }]
        : [composer];
    }
    case 'tab':
      return [command ? typing(withText(input, `/${command.name} `)) : composer];
    case 'up':
    case 'down':
      if (!command) break;
      return [{ input, selected: (selected + menu.length + (key.name === 'up' ? -1 : 1)) % menu.length }];
    case 'escape':
      return command ? [typing(withText(input, ''))] : [composer, { kind: 'interrupt' }];
    case 'ctrl+c':
      return text === '' ? [composer, { kind: 'leave' }] : [typing(cleared(input))];
    case 'ctrl+d':
      if (text !== '') break;
      return [composer, { kind: 'leave' }];
    case 'ctrl+l':
      return [composer, { kind: 'redraw' }];
    case 'ctrl+z':
      return [composer, { kind: 'suspend' }];
  }
  return [typing(edit(input, key))];
}
