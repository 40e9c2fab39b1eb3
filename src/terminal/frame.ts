// Lays out everything below the transcript. Pure. A frame is always lower than the screen, because what has
// scrolled off the top cannot be redrawn.
import type { Request, Status } from '../../workflows/protocol/status.ts';
import { type Text, dim, joined, yellow } from '../cli/text.ts';
import { commandsView } from '../cli/views/commands.ts';
import { requestHeading } from '../cli/views/request.ts';
import { progressView, unitsView } from '../cli/views/units.ts';
import type { RunningCommand } from '../client/commands.ts';
import type { Unit } from '../client/units.ts';
import { meaningOfWords } from '../conversation/choices.ts';
import type { Draft, Progress } from '../conversation/progress.ts';
import type { Completion } from './completion.ts';
import { type Input, textOf } from './input.ts';
import type { Modes } from './mode-switch.ts';
import { type Screen, clippedRows, rowsOf } from './rows.ts';
import { messageView, proseView } from './views/entry.ts';
import { footerView } from './views/footer.ts';
import { type InputRows, inputRows } from './views/input.ts';
import {
  activityView,
  askedView,
  callView,
  choicesView,
  menuView,
  planWindow,
  spinner,
} from './views/live.ts';
import { type Running, runningView } from './views/shell.ts';

/** The input's border, its prompt and its padding take this many columns. */
export const INPUT_INSET = { left: 4, right: 2 };
/** The input's two borders, the line of meters, and the line that Ink leaves empty at the end. */
const FIXED_ROWS = 4;
const THINKING_ROWS = 4;
const MENU_ROWS = 10;
const UNIT_ROWS = 16;

export interface Scene {
  progress: Progress;
  status?: Status;
  units: Unit[];
  running?: RunningCommand[];
  input: Input;
  menu: Completion[];
  selected?: Completion;
  modes?: Modes;
  /** What the person runs with `!`. */
  ownCommand?: Running;
  /** What the terminal itself is waiting for, and the message that it is sending. */
  pending?: { label: string; message?: string };
  /** The request that keys answer. */
  request?: Request;
  now: number;
}

export interface Frame {
  above: string[];
  input: InputRows;
  below: string[];
  isAsking: boolean;
  /** The request is too long for the screen, and has to be in the transcript. */
  overflows: boolean;
}

export function frameOf(scene: Scene, screen: Screen): Frame {
  const input = inputBox(scene, screen);
  const below = belowRows(scene, screen);
  const height = Math.max(1, screen.rows - FIXED_ROWS - input.rows.length - below.length + 1);
  const own = clippedRows(scene.ownCommand && runningView(scene.ownCommand, scene.now), screen).slice(
    0,
    height >> 1,
  );
  const room = height - own.length;
  const { request } = scene;
  const { rows, overflows } = request
    ? requestRows(request, scene, screen, room)
    : { rows: workRows(scene, screen, room), overflows: false };
  return { above: [...last(rows, room), ...own], input, below, isAsking: request !== undefined, overflows };
}

function requestRows(request: Request, scene: Scene, screen: Screen, room: number) {
  const choices = choicesView(request, scene.progress.requests.length - 1, screen.columns);
  const rowsWith = (subject: Text): string[] => rowsOf(['\n', subject, '\n\n', choices], screen);
  const whole = rowsWith(askedView(request, scene.status?.id));
  const overflows = whole.length > room;
  const asking = overflows ? rowsWith([requestHeading(request), dim(', shown above')]) : whole;
  return { rows: [...campaignRows(scene, screen, room - asking.length), ...asking], overflows };
}

function workRows(scene: Scene, screen: Screen, room: number): string[] {
  const { progress, pending } = scene;
  const plan = clippedRows(progress.phase !== 'ended' && planWindow(progress.plan), screen);
  const running = runningRows(scene, screen, room - plan.length - 1);
  const state = stateView(scene, running.length > 0);
  const rest = [
    ...running,
    ...campaignRows(scene, screen, room - running.length - 3),
    ...plan,
    ...rowsOf(pending?.message && messageView(pending.message), screen),
    ...clippedRows(state && ['\n', state], screen),
    '',
  ];
  return [...draftRows(progress.draft, screen, room - rest.length), ...rest];
}

/** A campaign's commands leave half the room to its table of units. */
function runningRows({ progress, status, running = [], now }: Scene, screen: Screen, room: number): string[] {
  const calls = [...progress.calls, ...progress.children]
    .filter(({ id }) => running.every(({ call }) => call !== id))
    .map((call) => callView(call, now));
  const layout = {
    viewed: status?.id,
    mark: spinner(now),
    room: (status?.units ? room / 2 : room) - calls.length,
  };
  return clippedRows(joined([...calls, commandsView(running, layout)], '\n'), screen);
}

function stateView(scene: Scene, hasCalls: boolean): Text {
  const { progress, status, pending, now } = scene;
  if (pending) return [spinner(now), ' ', pending.label];
  if (isPaused(scene)) return [yellow('‖ '), 'Paused'];
  return progress.phase === 'working' && !hasCalls && !status?.units && activityView(progress, status, now);
}

function draftRows(draft: Draft | undefined, screen: Screen, room: number): string[] {
  if (!draft || room < 2) return [];
  if (draft.text.trim())
    return last(['', ...rowsOf(proseView(draft.text, screen.columns, room), screen)], room);
  const thought = draft.thinking
    .slice(-2 * THINKING_ROWS * screen.columns)
    .replace(/\s+/g, ' ')
    .trim();
  return thought ? ['', ...last(rowsOf(dim('  ', thought), screen), Math.min(THINKING_ROWS, room - 1))] : [];
}

function campaignRows({ status, units }: Scene, screen: Screen, room: number): string[] {
  if (!status?.units?.total) return [];
  const bar = rowsOf(['\n', progressView(status.units, status)], screen);
  const height = Math.min(room - bar.length, UNIT_ROWS);
  if (height < 2) return bar;
  const count = units.length > height ? height - 1 : units.length;
  const more = units.length > count && dim(`  … and ${units.length - count} more`);
  return [...bar, ...clippedRows(unitsView(units), screen).slice(0, count), ...clippedRows(more, screen)];
}

function inputBox(scene: Scene, screen: Screen): InputRows {
  const columns = Math.max(2, screen.columns - INPUT_INSET.left - INPUT_INSET.right);
  const box = inputRows(scene.input, columns, Math.max(1, Math.floor(screen.rows / 3)));
  if (textOf(scene.input) !== '') return box;
  return { ...box, rows: clippedRows([dim(placeholder(scene)), ' '], { ...screen, columns }) };
}

function placeholder(scene: Scene): string {
  const { request, progress, status } = scene;
  if (request) return meaningOfWords(request).hint;
  if (scene.pending && progress.phase === 'new') return '';
  if (isPaused(scene)) return 'Say what to do next, or /resume';
  if (progress.phase === 'working') return status?.units ? 'Type to advise the units' : 'Type to steer';
  return progress.phase === 'ended' ? 'What next?' : 'What should Belay do?';
}

function belowRows(scene: Scene, screen: Screen): string[] {
  const { menu, selected } = scene;
  if (menu.length > 0) {
    const height = Math.max(1, Math.min(MENU_ROWS, Math.floor(screen.rows / 3)));
    const top = Math.max(0, (selected ? menu.indexOf(selected) : 0) - height + 1);
    return clippedRows(menuView(menu, selected), screen).slice(top, top + height);
  }
  return clippedRows(footerView(scene, screen.columns), screen);
}

/** A fork begins paused, and its log does not say so. */
function isPaused({ progress, status }: Scene): boolean {
  return progress.phase === 'paused' || (progress.phase === 'working' && status?.state === 'paused');
}

function last(rows: string[], count: number): string[] {
  return rows.slice(Math.max(0, rows.length - count));
}
