import { setTimeout as sleep } from 'node:timers/promises';
import type { RunningCommand } from '../client/commands.ts';
import type { Session } from '../client/session.ts';

const REDRAW_MS = 500;
const FIRST_REPORT_S = 30;
const LONGEST_GAP_S = 600;

/** Gives `show` the running commands at once, and then twice a second until `signal` aborts. */
export async function watchCommands(
  session: Session,
  show: (commands: RunningCommand[]) => void,
  signal: AbortSignal,
): Promise<void> {
  do {
    // Whoever reads the log reports a store that cannot be read.
    const commands = await session.commands().catch(() => []);
    if (!signal.aborted) show(commands);
  } while (await sleep(REDRAW_MS, true, { signal }).catch(() => false));
}

/** A pipe cannot be redrawn. It is told of what runs as it attaches, and of long commands at growing intervals. */
export class ReportSchedule {
  /** For each command, the age in seconds at which it is next reported. */
  #next?: Map<string, number>;

  due(commands: RunningCommand[]): RunningCommand[] {
    const earlier = this.#next;
    const next = (this.#next = new Map<string, number>());
    return commands.filter(({ call, runningSeconds: age }) => {
      const dueAt = earlier ? (earlier.get(call) ?? FIRST_REPORT_S) : 0;
      next.set(call, age < dueAt ? dueAt : age + Math.min(Math.max(age, FIRST_REPORT_S), LONGEST_GAP_S));
      return age >= dueAt;
    });
  }
}
