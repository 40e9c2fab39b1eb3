// The person's own command, while it runs and once it has ended.
import { oneLine } from '../../../workflows/protocol/text.ts';
import { type Text, block, bold, cyan, dim, joined, red, yellow } from '../../cli/text.ts';
import type { OwnCommand } from '../own-command.ts';
import { elapsed, spinner } from './live.ts';

const LAST_LINES = 6;
/** More would push the conversation out of the scrollback. */
const LINES_SHOWN = 200;

export type Running = Pick<OwnCommand, 'text' | 'output' | 'startedAt'>;

export interface Ran {
  text: string;
  output: string;
  failure?: string;
  folder: string;
  /** The agent works on the same files. */
  isShared: boolean;
}

const TOLD = {
  attached: 'The agent gets this with your next message.',
  withheld: 'The agent does not get this.',
  full: 'The agent does not get this, since your earlier commands fill the next message.',
};

export function runningView({ text, output, startedAt }: Running, now: number): Text {
  const lines = output.split('\n').slice(-LAST_LINES).join('\n');
  const heading = [spinner(now), ' $ ', oneLine(text, 300), elapsed(new Date(startedAt).toISOString(), now)];
  return joined([heading, lines !== '' && dim(block(lines, '  │ '))], '\n');
}

export function ranView({ text, output, failure, folder, isShared }: Ran, told: keyof typeof TOLD): Text {
  return joined(
    [
      ['\n', cyan('$ '), bold(text.replaceAll('\n', '\n  '))],
      output !== '' && block(clipLines(output), dim('  │ ')),
      [dim('  └ '), failure && [red(failure), dim('. ')], dim(TOLD[told])],
      !isShared &&
        yellow(`    It ran in ${folder}, not in the agent's clone. /diff shows what has changed there.`),
    ],
    '\n',
  );
}

function clipLines(output: string): string {
  const lines = output.split('\n');
  if (lines.length > LINES_SHOWN)
    lines.splice(LINES_SHOWN / 2, lines.length - LINES_SHOWN, '… the middle is left out …');
  return lines.join('\n');
}
