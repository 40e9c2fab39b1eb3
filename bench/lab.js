// A real engine in a home of its own, the scripted model, and throwaway repositories.
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { connect } from 'belay-agent';
import { say, startScriptedModel } from 'belay-agent/testing';

const BELAY = fileURLToPath(new URL('../dist/belay.js', import.meta.url));

export async function openLab(config = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'belay-bench-'));
  const scripts = new Map();
  const model = await startScriptedModel({
    keepBodies: false,
    script: (request) => scripts.get(request.session.split('.')[0])(request),
    purposes: { compaction: () => say('The work goes on.') },
  });
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    // So that a Temporal CLI that Belay has installed before is found.
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(process.env.HOME, '.cache'),
    BELAY_TEMPORAL_CLI: process.env.BELAY_TEMPORAL_CLI,
    BELAY_HOME: join(folder, 'home'),
    ANTHROPIC_API_KEY: 'scripted-key',
    ANTHROPIC_BASE_URL: model.url,
  };
  write(env.BELAY_HOME, { 'config.json': JSON.stringify(config) });
  const cli = async (...args) =>
    (await promisify(execFile)(process.execPath, [BELAY, ...args], { env })).stdout;
  const engine = () => cli('up', '--json').then(JSON.parse);
  await engine();
  const client = await connect({ env });
  let count = 0;

  return {
    folder,
    model,
    client,
    cli,
    engine,
    /** A new id, whose session and children `script` answers. */
    scripted(script) {
      scripts.set(`bench-${++count}`, script);
      return `bench-${count}`;
    },
    repo(files) {
      const repo = mkdtempSync(join(folder, 'repo-'));
      write(repo, files);
      const git = (...args) =>
        execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], {
          cwd: repo,
          env,
        });
      git('init', '--quiet', '--initial-branch=main');
      git('add', '.');
      git('commit', '--quiet', '--message', 'Start');
      return repo;
    },
    async close() {
      await client.close();
      await cli('down');
      await model.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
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

export async function until(holds) {
  while (!(await holds())) await sleep(100);
}

/** Samples a process's resident memory until `work` is done, and returns the most in MB. */
export async function peakMemory(pid, work) {
  let peak = 0;
  const sample = () =>
    (peak = Math.max(peak, Number(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`])) / 1024));
  const timer = setInterval(sample, 1000);
  await work.finally(() => clearInterval(timer));
  return sample();
}

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}
