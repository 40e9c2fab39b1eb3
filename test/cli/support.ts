import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { stopEngine } from '../../src/engine/index.ts';
import { say, startScriptedModel } from '../../src/testing/index.ts';
import { until } from '../engine/support.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';
import { temporalCli } from '../support/temporal.ts';

export { until };

/** A user with a home of their own, and a model that plays `scripts[id]` to the session `id`. */
export async function newUser() {
  const scripts = {};
  const model = await startScriptedModel({
    script: (request) => {
      const entry = scripts[request.session]?.[request.turns] ?? say('Finished.');
      return typeof entry === 'function' ? entry(request) : entry;
    },
  });
  const HOME = makeFolder();
  const env = {
    HOME,
    USER: 'ada',
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    BELAY_HOME: join(HOME, 'belay'),
    BELAY_TEMPORAL_CLI: temporalCli,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'key-of-the-test',
  };
  // Drawing facts from a finished session would add a model request at no fixed time.
  writeFiles(env.BELAY_HOME, { 'config.json': '{"memory": false}' });
  const children = [];

  /** Starts a program, and collects its output as it comes. */
  function start(command, args, { cwd = HOME, more = {} } = {}) {
    const child = spawn(command, args, { cwd, env: { ...env, ...more } });
    children.push(child);
    const run = { child, stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (run[name] += text));
    run.ended = once(child, 'close').then(([status]) => ({ status, stdout: run.stdout, stderr: run.stderr }));
    run.shows = (text) =>
      until(() => {
        if (run.stdout.includes(text)) return true;
        if (child.exitCode !== null)
          throw new Error(`It ended without "${text}":\n${run.stdout}${run.stderr}`);
        return false;
      });
    return run;
  }
  const launch = (args, options) => start(process.execPath, [packageFile('dist/belay.js'), ...args], options);

  return {
    env,
    model,
    scripts,
    start,
    launch,
    belay: (args, options) => launch(args, options).ended,
    async close() {
      for (const child of children) child.kill('SIGKILL');
      await Promise.all([stopEngine(env), model.close()]);
    },
  };
}
