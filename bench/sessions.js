import { call, say } from 'belay-agent/testing';
import { withBareLoop } from './bare.js';
import { finished, gaps, median, numbered, peakMemory, until } from './lab.js';

const FILES = {
  ...numbered(20, (index) => `src/${index}.txt`, 'text\n'),
  'long.txt': `${'some words '.repeat(8)}\n`.repeat(6000),
};
const TASK = 'Read the long file, «every» line of it.';
const UNLIMITED = { usd: 1e6 };

const read = (step) => call('read', { path: 'long.txt', offset: step + 1, limit: 1 });
const bash = (step) => call('bash', { command: `echo ${step} > src/0.txt` });

/** Starts a session of `steps` calls. `moments` fills with the time at which each request reaches the model. */
async function begin(lab, repo, steps, make, { before = () => {}, ...options } = {}) {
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
function barrier(count) {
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
  const stepTime = async (make, options) => {
    const { session, moments } = await begin(lab, repo, 100, make, options);
    await finished(session);
    return median(gaps(moments));
  };
  const bare = await withBareLoop(
    (await lab.engine()).address,
    async (loop) => (await loop(100), median(gaps(await loop(100)))),
  );
  await stepTime(read);
  row('A bare step', `${bare.toFixed(0)} ms`);
  for (const [name, make, sandbox, target] of [
    ['A `read` step', read, 'off', 1.5],
    ['A `bash` step that changes a file, with its checkpoint', bash, 'off', 3],
    ['The same, sandboxed', bash, 'on', 3],
  ]) {
    const time = await stepTime(make, { sandbox });
    row(
      name,
      `${time.toFixed(0)} ms, ${(time / bare).toFixed(2)} × bare`,
      `at most ${target} ×`,
      time / bare <= target,
    );
  }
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

export async function commands(lab, row) {
  const repo = lab.repo(FILES);
  const medianOf = async (times, measure) => {
    const values = [];
    while (values.length < times) values.push(await measure());
    return median(values) / 1000;
  };
  const toFirstRequest = async () => {
    let asked;
    const id = lab.scripted(() => ((asked = performance.now()), say('Done.')));
    const started = performance.now();
    await lab.cli('run', TASK, '--id', id, '--repo', repo);
    return asked - started;
  };
  const up = await medianOf(7, toFirstRequest);
  row('`belay run` to the first model request, engine up', `${up.toFixed(2)} s`, 'under 1 s', up < 1);
  const down = await medianOf(3, () => lab.cli('down').then(toFirstRequest));
  row('The same, engine down', `${down.toFixed(2)} s`, 'under 5 s', down < 5);
  const ls = await medianOf(7, async () => {
    const started = performance.now();
    await lab.cli('ls');
    return performance.now() - started;
  });
  row('`belay ls`', `${ls.toFixed(2)} s`, 'under 0.5 s', ls < 0.5);
}

/** The parked sessions wait for budget before their first reply. */
export async function memory(lab, row) {
  const repo = lab.repo({ 'a.txt': 'text\n' });
  const isParked = async (session) => {
    for await (const { type } of session.events({ follow: true })) if (type === 'request') return;
  };
  let left = 1000;
  const parkSome = async () => {
    while (left-- > 0) {
      const { session } = await begin(lab, repo, 1, read, { budget: { steps: 0 } });
      await isParked(session);
    }
  };
  await Promise.all([parkSome(), parkSome(), parkSome()]);

  const active = lab.repo(FILES);
  const before = barrier(50);
  const runs = await Promise.all(Array.from({ length: 50 }, () => begin(lab, active, 20, read, { before })));
  const done = until(() => runs.every(({ moments }) => moments.length > 20));
  const peak = await peakMemory((await lab.engine()).pids.worker, done);
  row(
    "The worker's memory, 50 active and 1,000 parked sessions",
    `${peak.toFixed(0)} MB`,
    'under 500 MB',
    peak < 500,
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
