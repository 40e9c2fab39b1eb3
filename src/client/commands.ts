import { listCommands } from '../../activities/session/live-command.ts';
import type { Store } from '../../activities/store/store.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';

const LINES = 6;
const LINE_LIMIT = 300;

export interface RunningCommand {
  /** The session that runs it, which may be a child of the one that lists it. */
  session: string;
  /** The name of the campaign's unit that it is run for. */
  unit?: string;
  /** Tells it from the others. For a tool or a check, it is usually the `call` of its events. */
  call: string;
  /** Such as `verify: npm test`. */
  title: string;
  runningSeconds: number;
  /** Since its last output or, if it has printed nothing, since its start. */
  silentSeconds: number;
  lastLines: string[];
}

/** What the session and its children are running now, oldest first. It reads only the store. */
export async function runningCommands(
  store: Store,
  { ref, status }: SessionRecord,
): Promise<RunningCommand[]> {
  if (hasEnded(status.state)) return [];
  return (await listCommands(store, ref)).map(
    ({ session, unit, call, title, startedAt, outputAt, tail }) => ({
      session: session.id,
      unit,
      call,
      title,
      runningSeconds: secondsSince(startedAt),
      silentSeconds: secondsSince(outputAt ?? startedAt),
      lastLines: lastLines(tail),
    }),
  );
}

/** A progress bar redraws its line after a carriage return, and only its last state counts. */
function lastLines(output: string): string[] {
  if (!output.trim()) return [];
  const lines = output.trimEnd().split('\n').slice(-LINES);
  return lines.map((line) => clip(line.trimEnd().split('\r').at(-1) ?? '', LINE_LIMIT));
}

function secondsSince(time: number): number {
  // The worker's clock may be ahead of this one.
  return Math.max(0, Math.floor((Date.now() - time) / 1000));
}
