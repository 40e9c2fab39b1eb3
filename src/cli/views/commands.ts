import { plural } from '../../../workflows/protocol/text.ts';
import type { RunningCommand } from '../../client/commands.ts';
import { type Text, block, cyan, dim, joined } from '../text.ts';
import { commandTimes, commandTitle } from './command-words.ts';

interface Layout {
  /** The id of the session that is being shown. */
  viewed?: string;
  mark?: Text;
  /** How many lines there is room for. */
  room?: number;
  /** The call whose title is on the line above already. */
  headed?: string;
}

/** Where room is short each command shows fewer lines, and then the latest commands are only counted. */
export function commandsView(commands: RunningCommand[], layout: Layout): Text {
  const { viewed, mark = cyan('●'), room = Infinity, headed } = layout;
  // Each takes a line for its title and one for its times, which a long title would push off the screen.
  const fitting = 2 * commands.length <= room ? commands.length : Math.max(1, Math.floor((room - 1) / 2));
  const shown = commands.slice(0, fitting);
  const left = commands.length - shown.length;
  const linesEach = Math.floor((room - Math.sign(left)) / shown.length) - 2;
  const views = shown.flatMap((command, at) => {
    const lines = linesEach > 0 ? command.lastLines.slice(-linesEach) : [];
    return [
      !(at === 0 && command.call === headed) && [mark, ' ', commandTitle(command, viewed)],
      lines.length > 0 && dim(block(lines.join('\n'), '  │ ')),
      dim('  └ ', commandTimes(command)),
    ];
  });
  return (
    commands.length > 0 && joined([...views, left > 0 && dim(`… and ${plural(left, 'more command')}`)], '\n')
  );
}
