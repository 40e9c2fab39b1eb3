import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { call, say } from 'belay-agent/testing';
import { finished, numbered, peakMemory } from './lab.js';

/** Each unit takes two replies: one writes its file, and one says that it is done. */
async function convert(lab, units, { delayMs, ...options }) {
  const repo = lab.repo(numbered(units, (index) => `src/${index}.txt`, 'old\n'));
  const id = lab.scripted(({ text, results }) => ({
    ...(results.length > 0
      ? say('Converted.')
      : call('write', { path: /Convert (\S+)/.exec(text)[1], content: 'new\n' })),
    delayMs,
  }));
  const started = performance.now();
  const task = 'Convert {unit}';
  const session = await lab.client.campaign({
    id,
    task,
    repo,
    each: 'src/*',
    canary: 0,
    sandbox: 'off',
    budget: { usd: 1e6 },
    ...options,
  });
  const { landed } = (await finished(session)).units;
  return { id, landed, seconds: (performance.now() - started) / 1000 };
}

export async function parallel(lab, row) {
  const eight = await convert(lab, 64, { delayMs: 2000, parallel: 8 });
  const one = await convert(lab, 64, { delayMs: 2000, parallel: 1 });
  const gain = one.seconds / eight.seconds;
  row(
    '64 units, 2 s replies, `--parallel` 8 against 1',
    `${eight.seconds.toFixed(0)} s, ${gain.toFixed(1)} × sooner`,
    'at least 7.3 ×',
    gain >= 7.3,
  );
}

export async function flaky(lab, row) {
  const log = join(lab.folder, 'verify-runs');
  const verify = `sleep 10; if (( RANDOM % 10 )); then echo pass >> ${log}; else echo fail >> ${log}; exit 1; fi`;
  const { landed } = await convert(lab, 64, { delayMs: 2000, parallel: 8, verify });
  const runs = readFileSync(log, 'utf8').trim().split('\n');
  const failed = runs.filter((run) => run === 'fail').length;
  row(
    '64 units, a 10 s verify that fails one time in ten',
    `${landed} landed, ${runs.length} runs (${failed} failed)`,
    'all, in at most 16 runs',
    landed === 64 && runs.length <= 16,
  );
}

export async function scripts(lab, row) {
  const byAgents = await convert(lab, 1000, { parallel: 8 });
  const calls = lab.model.requests.length;
  const byScript = await convert(lab, 1000, { parallel: 8, script: 'echo new > {unit}' });
  const [ratio, made] = [byScript.seconds / byAgents.seconds, lab.model.requests.length - calls];
  row(
    '1,000 units by `--script`, against by an instant model',
    `${byScript.seconds.toFixed(0)} s, ${ratio.toFixed(2)} ×, ${made} model calls`,
    'at most 0.33 ×, none',
    ratio <= 1 / 3 && made === 0,
  );
}

/** The units of a group are neighbours in the list, or far apart. */
export async function groups(lab, row) {
  const layouts = {
    'side by side': (group) => [0, 1, 2].map((k) => 10 * group + k),
    'far apart': (group) => [0, 1, 2].map((k) => 3 * group + 34 * k),
  };
  for (const [name, membersOf] of Object.entries(layouts)) {
    const log = join(lab.folder, `runs ${name}`);
    const checks = Array.from(
      { length: 10 },
      (_, group) =>
        `test $(sort -u ${membersOf(group)
          .map((index) => `src/${index}.txt`)
          .join(' ')} | wc -l) = 1`,
    );
    const verify = `echo >> '${log}'; sleep 1; ${checks.join(' && ')}`;
    const { landed } = await convert(lab, 100, { parallel: 8, verify });
    const runs = readFileSync(log, 'utf8').length;
    row(
      `100 units with ten coupled groups of three, ${name}, a 1 s verify`,
      `${landed} landed, ${runs} runs`,
      'all, in at most 60 runs',
      landed === 100 && runs <= 60,
    );
  }
}

export async function scale(lab, row) {
  const { address, pids } = await lab.engine();
  const hundred = await convert(lab, 100, { parallel: 8 });
  const running = convert(lab, 1000, { parallel: 8 });
  const peak = await peakMemory(pids.worker, running);
  const thousand = await running;
  const ratio = thousand.seconds / 1000 / (hundred.seconds / 100);
  row(
    'Time a unit, 1,000 units against 100',
    `${thousand.seconds.toFixed(0)} ms, ${ratio.toFixed(2)} ×`,
    'at most 1.3 ×',
    ratio <= 1.3,
  );

  const connection = await Connection.connect({ address });
  let events = 0;
  for await (const run of new Client({ connection }).workflow.list({
    query: `WorkflowId = '${thousand.id}'`,
  })) {
    events = Math.max(events, run.historyLength);
  }
  await connection.close();
  row("Their longest history, and the worker's memory", `${events} events, ${peak.toFixed(0)} MB`);
}
