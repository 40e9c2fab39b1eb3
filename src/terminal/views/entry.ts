// What each event adds to the transcript, which scrolls away above the part of the screen that changes.
import { ALL_EDITS } from '../../../workflows/protocol/choices.ts';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { baselineMoment } from '../../../workflows/protocol/proof.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { type Text, block, bold, cyan, dim, green, joined, red, yellow } from '../../cli/text.ts';
import { eventView } from '../../cli/views/event.ts';
import { type Event, type Progress, checkTitle } from '../../conversation/progress.ts';
import { markdown } from './markdown.ts';

const TITLE_LIMIT = 300;
const THINKING_LIMIT = 240;
const MESSAGE_LINES = 12;

/** Laid out only if it is shown, and again when the screen changes width. */
export type Entry = (columns: number) => Text;

/** `me` is the person at this terminal, whose name is not shown. */
export function entryOf(event: SessionEvent, before: Progress, me: string): Entry | undefined {
  switch (event.type) {
    case 'started':
      // A session that is continued starts again, with its first task.
      return before.phase === 'new' ? () => messageView(event.task) : undefined;
    case 'message':
      return () => messageView(event.text, event.by === me ? undefined : event.by);
    case 'reply':
      return event.text.trim() || event.thinking.trim() ? (columns) => replyView(event, columns) : undefined;
    case 'tool-ended':
      return () => toolView(event, before);
    case 'check-ended':
      return () => checkView(event);
    case 'decision':
      if (event.by !== me) return () => eventView(event);
      return event.decision === 'allow' && !event.message && !event.remembered
        ? undefined
        : () => answerView(event);
    case 'paused':
    case 'resumed':
      return event.by === me ? undefined : () => eventView(event);
    case 'configured': {
      const [first, another] = event.changes;
      const isOwnSwitch = event.by === me && first?.name === 'mode' && !another;
      return () => (isOwnSwitch ? dim(`· Now in ${first.to} mode`) : eventView(event));
    }
    case 'units':
      return event.state === 'running' ? undefined : () => eventView(event);
    case 'ended':
      return before.phase === 'ended' ? undefined : () => ['\n', eventView(event)];
    // These are shown in the live frame below the transcript, or not at all.
    case 'delta':
    case 'output':
    case 'tool-started':
    case 'check-started':
    case 'plan':
    case 'request':
    case 'request-closed':
    case 'checkpoint':
      return undefined;
    default:
      return () => eventView(event);
  }
}

export function messageView(text: string, by?: string): Text {
  const lines = text.trim().split('\n');
  const omitted = lines.length - MESSAGE_LINES;
  return [
    ['\n', cyan('> '), by && dim(`${oneLine(by, 80)}: `), bold(lines.slice(0, MESSAGE_LINES).join('\n  '))],
    omitted > 0 && dim(`\n  … and ${omitted} more`),
  ];
}

/** A reply's lines, behind the margin that keeps them from passing for Belay's own. */
export function proseView(text: string, columns: number, last?: number): Text {
  const lines = markdown(text, columns - 2, last).map((line) => ['  ', line]);
  return lines.length > 0 && joined(lines, '\n');
}

export function warningView(text: string): Text {
  return [yellow('! '), text.trimEnd().replaceAll('\n', '\n  ')];
}

/** Falls back to the thinking, because some models write no text between calls. */
function replyView({ text, thinking }: Event<'reply'>, columns: number): Text {
  return ['\n', proseView(text, columns) || dim(block(oneLine(thinking, THINKING_LIMIT)))];
}

/** Shows a result only for an error, a diff or a command's output. A file's text, say, would fill the screen. */
function toolView(event: Event<'tool-ended'>, { calls }: Progress): Text {
  const hasPrinted = calls.some(({ id, output }) => id === event.call && output !== '');
  const body = (event.isError || hasPrinted || event.diff) && eventView(event);
  return joined([heading(event.isError ? red : green, event.summary), body || undefined], '\n');
}

function checkView(event: Event<'check-ended'>): Text {
  const style = event.baseline ? dim : event.passed ? green : red;
  const title = checkTitle(event);
  if (!event.baseline && !event.passed) return [heading(style, title), '\n', eventView(event)];
  return [
    heading(style, title),
    dim(`  ${event.passed ? 'passes' : 'fails'}`, event.baseline && ` ${baselineMoment(event)}`),
  ];
}

function answerView({ request, decision, message, remembered }: Event<'decision'>): Text {
  if (remembered?.includes(ALL_EDITS)) return dim('· From now on, allowed: all edits');
  if (remembered) return dim(`· From now on, allowed: ${oneLine(remembered.join(', '), TITLE_LIMIT)}`);
  const words = message && messageView(message);
  if (decision === 'allow') return words;
  return [red('✗ '), request.summary, dim('  denied'), words && ['\n', words]];
}

function heading(style: (text: Text) => Text, title: string): Text {
  return [style('●'), ' ', oneLine(title, TITLE_LIMIT)];
}
