// The rules that tell a session going round in circles from one that is working. All are pure.

export const TRACES_KEPT = 16;

/** What one step with tool calls did. */
export interface Trace {
  step: number;
  summary: string;
  /** One for each call: equal for the same call with the same result. */
  fingerprints: string[];
  /** A call waited for something, as in polling a job. */
  waited: boolean;
  /** Every call ended in an error. */
  failed: boolean;
  changedFiles: boolean;
}

export interface Watch {
  traces: Trace[];
  /** The completion checks that have failed since a person last spoke. */
  failedChecks: { step: number; check: string; fingerprint: string; gist?: string }[];
  /** The judge's doubts, in a row, that the work still serves the task. */
  doubts: { step: number; reason: string }[];
  judgedAt: number;
  /** The step at which each rule last nudged the model. */
  nudged: Partial<Record<Trouble['rule'], number>>;
  planToldAt: number;
  /** The model has been reminded of this plan's open items. */
  planPressed: boolean;
  /** The model has been told of its findings. */
  findingsTold?: boolean;
  /** The budget that the model was told is nearly spent. */
  budgetWarned?: string;
}

export interface Trouble {
  rule: 'repetition' | 'failures' | 'checks' | 'drift';
  /** First the model is nudged. If the trouble goes on, a person is asked. */
  level: 'nudge' | 'stuck';
  description: string;
  /** The first step that was part of it. */
  since: number;
}

export function newWatch(step: number): Watch {
  return {
    traces: [],
    failedChecks: [],
    doubts: [],
    judgedAt: step,
    nudged: {},
    planToldAt: step,
    planPressed: false,
  };
}

/** The worst trouble that any rule sees. */
export function findTrouble(watch: Watch): Trouble | undefined {
  const found = [repetition(watch.traces), failures(watch.traces), checks(watch), drift(watch)];
  return (
    found.find((trouble) => trouble?.level === 'stuck') ?? found.find((trouble) => trouble !== undefined)
  );
}

/**
 * The same calls with the same results, one step after another or in a cycle of two or three steps.
 * Rerunning tests after a new edit is no cycle, since the edits differ; and waiting is meant to be repeated.
 */
export function repetition(traces: Trace[]): Trouble | undefined {
  const recent = trailing(traces, (trace) => !trace.waited);
  const keys = recent.map(({ fingerprints }) => fingerprints.join());
  for (const period of [1, 2, 3]) {
    const matches = trailing(keys, (key, index) => key === keys[index - period]).length;
    const cycle = recent.slice(-(matches + period));
    // A command that changes files each time it runs, whatever it prints, is getting somewhere.
    if (period === 1 && cycle.slice(1).some((trace) => trace.changedFiles)) return undefined;
    const rounds = Math.floor(cycle.length / period);
    const calls = cycle.slice(-period).map(({ summary }) => summary);
    const level = levelOf(rounds, { nudge: 3, stuck: 5 });
    if (level)
      return trouble(
        'repetition',
        level,
        cycle,
        `the same results ${rounds} times from ${calls.join(', then ')}`,
      );
  }
  return undefined;
}

/** Step after step in which every call fails and no file changes. */
export function failures(traces: Trace[]): Trouble | undefined {
  const run = trailing(traces, (trace) => trace.failed && !trace.changedFiles && !trace.waited);
  const level = levelOf(run.length, { nudge: 5, stuck: 10 });
  return level && trouble('failures', level, run, `${run.length} steps in a row in which every call failed`);
}

/** A completion check that fails the same way again and again, or in ever new ways for too long. */
export function checks({ failedChecks }: Pick<Watch, 'failedChecks'>): Trouble | undefined {
  const last = failedChecks.at(-1);
  const same = trailing(failedChecks, ({ fingerprint }) => fingerprint === last?.fingerprint);
  if (failedChecks.length >= 8) {
    return trouble(
      'checks',
      'stuck',
      failedChecks,
      `${failedChecks.length} claims to be finished that did not hold`,
    );
  }
  const level = levelOf(same.length, { nudge: 2, stuck: 3 });
  const cause = last?.gist ? ` (${last.gist})` : '';
  return (
    level &&
    trouble('checks', level, same, `${last?.check} failing the same way ${same.length} times${cause}`)
  );
}

function drift({ doubts }: Pick<Watch, 'doubts'>): Trouble | undefined {
  const level = levelOf(doubts.length, { nudge: 1, stuck: 2 });
  return level && trouble('drift', level, doubts, `work that has left the task (${doubts.at(-1)?.reason})`);
}

function levelOf(count: number, at: Record<Trouble['level'], number>): Trouble['level'] | undefined {
  if (count >= at.stuck) return 'stuck';
  return count >= at.nudge ? 'nudge' : undefined;
}

function trouble(
  rule: Trouble['rule'],
  level: Trouble['level'],
  run: { step: number }[],
  description: string,
): Trouble {
  return { rule, level, description, since: run[0]?.step ?? 1 };
}

/** The longest run at the end of `items` of which `holds` is true. */
function trailing<T>(items: T[], holds: (item: T, index: number) => boolean): T[] {
  return items.slice(items.findLastIndex((item, index) => !holds(item, index)) + 1);
}
