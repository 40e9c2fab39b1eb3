// Slash commands, which are the same in the terminal and in editors.
import { UsageError } from '../../activities/system/errors.ts';
import { LIMITS, formatBudget } from '../../workflows/protocol/budget.ts';
import type { Budget } from '../../workflows/protocol/options.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { type Text, belay, block, diffLine, dim, table } from '../cli/text.ts';
import { statusView } from '../cli/views/status.ts';
import { clock } from '../cli/views/time.ts';
import type { Conversation } from './conversation.ts';

const DIFF_BYTES = 100_000;
const CHECKPOINTS_LISTED = 15;

export interface Command {
  name: string;
  /** What may follow the name. */
  hint?: string;
  description: string;
  /** Gives what to show. A skill has none: its line goes to the session, which loads it. */
  run?: (conversation: Conversation, rest: string) => Promise<Text>;
}

export const COMMANDS: Command[] = [
  { name: 'diff', hint: '[paths]', description: 'show what the session has changed', run: diff },
  {
    name: 'rewind',
    hint: '[step] [message]',
    description: 'list the steps, or take files and conversation back to one',
    run: rewind,
  },
  {
    name: 'budget',
    hint: '<amount> [usd|tokens|steps|minutes]',
    description: 'set a new total',
    run: budget,
  },
  { name: 'compact', description: 'summarise the conversation, to make room', run: compact },
  { name: 'status', description: 'show the workspace, the model and the spend', run: status },
  signalCommand('pause', 'finish the step in hand, then wait'),
  signalCommand('resume', 'go on after a pause'),
  signalCommand('stop', 'end the session; a message continues it'),
];

/** The command that `line` names. A line that only begins with a path, as "/etc/hosts is…" does, names none. */
export function findCommand(
  line: string,
  commands: Command[],
): { command: Command; rest: string } | undefined {
  const [typed, name] = /^\/([\p{L}\p{N}_:-]+)(?=\s|$)/u.exec(line) ?? [];
  if (!typed) return undefined;
  const command = commands.find((command) => command.name.toLowerCase() === name?.toLowerCase());
  if (command) return { command, rest: line.slice(typed.length).trim() };
  throw new UsageError(
    `There is no command ${typed}. Type / for the list, or put a space first to send it as it is.`,
  );
}

/** "50", "$50", "200 steps", "steps 200", "1,000,000 tokens". */
export function parseBudget(text: string): Budget {
  const words = text.toLowerCase().split(/\s+/);
  const named = LIMITS.find((limit) => words.includes(limit));
  const limit = named ?? 'usd';
  const amount = words.filter((word) => word !== named).join(' ');
  const isWhole = limit === 'tokens' || limit === 'steps';
  if (!/^\$?(\d{1,15}|\d{1,3}(,\d{3}){1,4})(\.\d+)?$/.test(amount) || (isWhole && amount.includes('.'))) {
    throw new UsageError('Give a new total, such as /budget 50 for dollars, or /budget 200 steps.');
  }
  return { [limit]: Number(amount.replace(/[$,]/g, '')) };
}

function signalCommand(name: 'pause' | 'resume' | 'stop', description: string): Command {
  // Prints nothing, because the outcome appears in the session's log.
  const run = async (conversation: Conversation): Promise<Text> =>
    void (await conversation.requireSession()[name]());
  return { name, description, run };
}

async function diff(conversation: Conversation, rest: string): Promise<Text> {
  const session = conversation.requireSession();
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of session.diff({ paths: rest.match(/\S+/g) ?? [] })) {
    pieces.push(piece);
    if ((size += piece.length) > DIFF_BYTES) break;
  }
  if (size === 0) return 'No changes.';
  const patch = Buffer.concat(pieces).toString('utf8', 0, DIFF_BYTES).replaceAll('\r\n', '\n');
  return [block(patch, '', diffLine), size > DIFF_BYTES && ['\n… The rest: ', belay('diff', session.id)]];
}

async function rewind(conversation: Conversation, rest: string): Promise<Text> {
  const session = conversation.requireSession();
  if (rest === '') {
    const steps = (await session.checkpoints()).slice(-CHECKPOINTS_LISTED);
    const rows = steps.map(({ step, time, summary }) => [step, dim(clock(time)), oneLine(summary, 100)]);
    return [
      table(rows),
      '\n',
      dim('/rewind STEP takes files and conversation back to the end of that step.'),
    ];
  }
  const [, step, message] = /^(\d{1,15})(?:\s+(.+))?$/s.exec(rest) ?? [];
  if (!step) throw new UsageError('Give the number of a step, such as /rewind 3. /rewind alone lists them.');
  await session.rewind(Number(step), { message });
  return undefined;
}

async function budget(conversation: Conversation, rest: string): Promise<Text> {
  const limits = parseBudget(rest);
  const when = await conversation.setBudget(limits);
  return when === 'later' && `From your next message on, the limit is ${formatBudget(limits)}.`;
}

async function compact(conversation: Conversation): Promise<Text> {
  const when = await conversation.compact();
  return `The conversation will be summarised ${when === 'now' ? 'before the next step' : 'once the work goes on'}.`;
}

async function status(conversation: Conversation): Promise<Text> {
  const session = conversation.requireSession();
  const [now, url] = await Promise.all([session.status(), session.temporalUrl()]);
  // The result and the requests are on the screen already.
  return [statusView({ ...now, result: null, requests: [] }), url && ['\n', dim('History: '), url]];
}
