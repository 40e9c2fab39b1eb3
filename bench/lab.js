// The tests' harness on a real engine, and the means to measure it.
import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { register } from 'node:module';
import { connect } from 'belay-agent';
import { say } from 'belay-agent/testing';

register('../test/support/typescript.js', import.meta.url);
const { cleanUp, defer } = await import('../test/support/cleanup.ts');
const { makeRepo } = await import('../test/support/repo.ts');
const { RELEASES, buildRelease } = await import('../test/support/releases.ts');
const { startBelay } = await import('../test/support/start.ts');
const { eventually } = await import('../test/support/wait.ts');

export async function openLab(config = {}, release = undefined) {
  // Unlike a test, a benchmark leaves memory at its default.
  const belay = await startBelay({
    engine: true,
    release,
    keepBodies: false,
    config: { memory: undefined, ...config },
  });
  async function cli(...args) {
    const { status, stdout, stderr } = await belay.cli(args);
    if (status !== 0) throw new Error(`belay ${args[0]} ended with ${status}: ${stderr}`);
    return stdout;
  }
  const engine = () => cli('up', '--json').then(JSON.parse);
  await engine();
  let count = 0;

  return {
    env: belay.env,
    folder: belay.env.HOME,
    model: belay.model,
    client: belay.client,
    cli,
    engine,
    find: belay.find,
    /** The same with the first release installed, on an engine of its own. It is closed with this one. */
    ofRelease: () => openLab(config, buildRelease(RELEASES[0])),
    configure: (more) => writeFile(belay.paths.config, JSON.stringify({ ...config, ...more })),
    /** Another client, whose shell has these variables too. */
    async connect(more) {
      const client = await connect({ env: { ...belay.env, ...more } });
      defer(() => client.close());
      return client;
    },
    /** A new id, whose session and children `script` answers. */
    scripted(script) {
      belay.script(`bench-${++count}`, script, { compaction: () => say('The work goes on.') });
      return `bench-${count}`;
    },
    repo: makeRepo,
    close: cleanUp,
  };
}

/** Waits for the session by its log, which costs the engine next to nothing, and insists that it is done. */
export async function finished(session) {
  for await (const event of session.events({ follow: true })) {
    if (event.type === 'request') throw new Error(`${session.id} asks: ${event.request.summary}`);
  }
  const status = await session.status();
  if (status.state !== 'done') throw new Error(`${session.id} ended ${status.state}: ${status.result}`);
  return status;
}

export function numbered(count, name, content) {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), content]));
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The time from each moment to the next. */
export function gaps(moments) {
  return moments.slice(1).map((moment, index) => moment - moments[index]);
}

/** A benchmark takes as long as it takes. */
export const until = (holds) => eventually(holds, undefined, Infinity);

/** The resident memory of these processes in MB. A page that several share counts for each. */
export function memoryOf(pids) {
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join(',')], { encoding: 'utf8' });
  return sizes.split('\n').reduce((sum, size) => sum + Number(size), 0) / 1024;
}

/** Measures each subject in turn, so that a busy moment of the machine slows all. Returns their medians. */
export async function inTurns(subjects, rounds, measure) {
  const values = subjects.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [at, subject] of subjects.entries()) values[at].push(await measure(subject));
  return values.map(median);
}

/** Samples a process's resident memory until `work` is done, and returns the most in MB. */
export async function peakMemory(pid, work) {
  let peak = 0;
  const sample = () => (peak = Math.max(peak, memoryOf([pid])));
  const timer = setInterval(sample, 1000);
  await work.finally(() => clearInterval(timer));
  return sample();
}
