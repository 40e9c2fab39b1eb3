// `npm run eval [-- --model NAME] [TASK…]`: runs the tasks against the API that the environment names. It costs money.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { BelayError, connect } from 'belay-agent';
import { makeRepo } from '../dist/demo-files.js';
import { TASKS } from './tasks.js';

const BUDGET = { usd: 2, steps: 60 };
const CHECK_TIMEOUT_MS = 30_000;

const { values, positionals } = parseArgs({ options: { model: { type: 'string' } }, allowPositionals: true });
const tasks = TASKS.filter(({ name }) => positionals.length === 0 || positionals.includes(name));

async function attempt(client, { name, task, verify, files, check }) {
  const repo = await makeRepo(name, files);
  const session = await client.start({ task, repo, verify, model: values.model, budget: BUDGET });
  // Nobody is there to answer, so a session that needs a person has failed.
  const reached = await session.wait();
  const { id, steps, spent, state, branch } = await session.stop();
  const problem =
    state === 'done' ? hiddenCheck(repo, branch, check) : (reached.requests[0]?.summary ?? reached.result);
  await session.remove();
  return { name, id, steps, usd: spent.usd, problem };
}

/** Returns what is wrong, if anything. The model's code may read only its own files, and start no process. */
function hiddenCheck(repo, branch, check) {
  const folder = mkdtempSync(join(tmpdir(), 'belay-eval-'));
  try {
    execFileSync('git', ['clone', '--quiet', '--branch', branch, repo, folder]);
    const permission = process.allowedNodeEnvironmentFlags.has('--permission')
      ? '--permission'
      : '--experimental-permission';
    const { status, stderr } = spawnSync(
      process.execPath,
      [permission, `--allow-fs-read=${folder}`, '--input-type=module'],
      {
        input: `import assert from 'node:assert/strict';\n${check}`,
        cwd: folder,
        env: {},
        encoding: 'utf8',
        timeout: CHECK_TIMEOUT_MS,
      },
    );
    return status === 0
      ? undefined
      : `the hidden check failed: ${/^\w*Error.*/m.exec(stderr)?.[0] ?? 'it did not finish'}`;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const dollars = (usd) => (usd === null ? 'price unknown' : `$${usd.toFixed(2)}`);
const client = await connect();
try {
  if (tasks.length < Math.max(1, positionals.length))
    throw new BelayError(`The tasks are: ${TASKS.map(({ name }) => name).join(', ')}.`);
  const results = [];
  for (const task of tasks) {
    const result = await attempt(client, task);
    results.push(result);
    const { name, id, steps, usd, problem } = result;
    console.log(
      `${problem ? 'FAIL' : 'ok  '}  ${name}: ${steps} steps, ${dollars(usd)}, session ${id}${problem ? `; ${JSON.stringify(problem)}` : ''}`,
    );
  }
  const sum = (field) => results.reduce((total, result) => total + result[field], 0);
  const cost = results.some(({ usd }) => usd === null) ? null : sum('usd');
  console.log(
    `${results.filter(({ problem }) => !problem).length} of ${results.length} passed, ${sum('steps')} steps, ${dollars(cost)}`,
  );
} catch (error) {
  if (!(error instanceof BelayError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
} finally {
  await client.close();
}
