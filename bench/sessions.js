import { setTimeout as sleep } from 'node:timers/promises';
import { call, fault, reply, say } from 'belay-agent/testing';
import { withBareLoop } from './bare.js';
import { finished, gaps, inTurns, median, numbered, until } from './lab.js';

export const FILES = {
  ...numbered(20, (index) => `src/${index}.txt`, 'text\n'),
  'long.txt': `${'some words '.repeat(8)}\n`.repeat(6000),
};
export const TASK = 'Read the long file, «every» line of it.';
const UNLIMITED = { usd: 1e6 };
const [ROUNDS, STEPS] = [5, 50];

export const read = (step) => call('read', { path: 'long.txt', offset: step + 1, limit: 1 });
export const bash = (step) => call('bash', { command: `echo ${step} > src/0.txt` });

/** Starts a session of `steps` calls. `moments` fills with the time at which each request reaches the model. */
export async function begin(lab, repo, steps, make, { before = () => {}, ...options } = {}) {
  const moments = [];
  const id = lab.scripted(async (request) => {
    await before(request);
    return moments.push(performance.now()) > steps ? say('Done.') : make(moments.length);
  });
  const session = await lab.client.start({
    id,
    task: TASK,
    repo,
    sandbox: 'off',
    budget: UNLIMITED,
    ...options,
  });
  return { session, moments };
}

/** Holds everyone back until `count` have come. */
export function barrier(count) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return () => (--count === 0 && open(), opened);
}

/** Steps a second while all of the loops were running. */
function rate(loops) {
  const from = Math.max(...loops.map((moments) => moments[0]));
  const to = Math.min(...loops.map((moments) => moments.at(-1)));
  return (1000 * loops.flat().filter((moment) => moment > from && moment <= to).length) / (to - from);
}

export async function steps(lab, row) {
  const repo = lab.repo(FILES);
  const stepTime = (make, sandbox) => async () => {
    const { session, moments } = await begin(lab, repo, STEPS, make, { sandbox });
    await finished(session);
    return median(gaps(moments));
  };
  const rows = [
    ['A `read` step', 1.2, stepTime(read, 'off')],
    ['A `bash` step that changes a file, with its checkpoint', 2.2, stepTime(bash, 'off')],
    ['The same, sandboxed', 2.2, stepTime(bash, 'on')],
    [
      'From the end of a 2 s reply with four reads to the next request',
      1,
      () => afterStreamedReads(lab, repo),
    ],
  ];
  const [bare, ...times] = await withBareLoop((await lab.engine()).address, (loop) => {
    const bareTime = async () => median(gaps(await loop(STEPS)));
    return inTurns([bareTime, ...rows.map(([, , measure]) => measure)], ROUNDS, (measure) => measure());
  });
  row('A bare step', `${bare.toFixed(0)} ms`);
  for (const [at, [name, target]] of rows.entries()) {
    const ratio = times[at] / bare;
    row(
      name,
      `${times[at].toFixed(0)} ms, ${ratio.toFixed(2)} × bare`,
      `at most ${target} ×`,
      ratio <= target,
    );
  }
}

/** The four calls are in the first half of the stream. */
async function afterStreamedReads(lab, repo) {
  const ends = [];
  const slowly = (step) => {
    const calls = [0, 1, 2, 3].map((at) => read(4 * step + at));
    const paused = sleep(2000).then(() => ends.push(performance.now()));
    return fault.hang(reply(...calls, ...Array(6).fill(say('I am reading them.'))), paused);
  };
  const { session, moments } = await begin(lab, repo, 3, slowly);
  await finished(session);
  return median(ends.map((end, at) => moments[at + 1] - end));
}

export async function throughput(lab, row) {
  const repo = lab.repo(FILES);
  const fifty = (start) => Promise.all(Array.from({ length: 50 }, start));
  const bare = await withBareLoop((await lab.engine()).address, async (loop) =>
    rate(await fifty(() => loop(25))),
  );
  const before = barrier(50);
  const runs = await fifty(() => begin(lab, repo, 25, read, { before }));
  await until(() => runs.every(({ moments }) => moments.length > 25));
  await Promise.all(runs.map(({ session }) => finished(session)));
  const ours = rate(runs.map(({ moments }) => moments));
  row(
    'Steps a second, 50 sessions',
    `${ours.toFixed(1)}, ${(ours / bare).toFixed(2)} × bare (${bare.toFixed(1)})`,
    'at least 0.6 ×',
    ours / bare >= 0.6,
  );
}

export async function length(lab, row) {
  let last;
  const { session, moments } = await begin(lab, lab.repo(FILES), 5000, read, {
    model: 'small',
    before: ({ text }) => (last = text),
  });
  await finished(session);
  const requests = lab.model.requests.filter((request) => request.session === session.id);
  const compactions = requests.filter(({ purpose }) => purpose === 'compaction').length;
  const refused = requests.filter(({ refusal }) => refusal).length;
  const intact = last.includes(TASK);
  // Each stretch spans whole cycles of compaction, so both see the same sizes of context.
  const [early, late] = [gaps(moments.slice(50, 350)), gaps(moments.slice(-300))].map(median);
  row(
    'Steps 4,700 to 5,000 against 50 to 350',
    `${late.toFixed(0)} ms, ${(late / early).toFixed(2)} ×`,
    'the same',
    late / early < 1.1,
  );
  row(
    '5,000 steps in a window of 16,000 tokens',
    `${compactions} compactions, ${refused} requests refused, the task ${intact ? 'verbatim' : 'lost'}`,
    'none refused, verbatim',
    refused === 0 && intact,
  );
}
