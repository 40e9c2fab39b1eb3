import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { copyBuild, runsFromCopy } from '../../../activities/system/build.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { bringUp, takeDown } from '../../client/engine.ts';
import { configuredCluster, installService, uninstallService } from '../../engine/index.ts';
import { define, type JsonFlag } from '../arguments.ts';
import { terminalOptions } from '../connect.ts';
import { fail } from '../exit.ts';
import { err, out } from '../output.ts';
import { dim, table } from '../text.ts';

const { env } = process;
const { onProgress } = terminalOptions;

export function up(program: Command): void {
  define(program, 'up', 'start the engine: a Temporal server and a worker').action(
    async ({ json }: JsonFlag) => {
      const cluster = configuredCluster(env);
      if (cluster) {
        const { address, namespace, taskQueue } = cluster;
        if (json) return out.json({ address, namespace, taskQueue });
        return out.print(
          `Belay uses your cluster at ${address}, so it starts no engine. \`belay worker\` runs a worker.`,
        );
      }
      const engine = await bringUp(env, { onProgress });
      if (json) return out.json(engine);
      const rows = [
        [dim('Temporal'), engine.address],
        [dim('Temporal UI'), engine.temporalUi],
      ];
      out.print('The engine is up.', table(rows));
    },
  );
}

export function down(program: Command): void {
  define(program, 'down', 'stop the engine; sessions go on at its next start').action(
    async ({ json }: JsonFlag) => {
      const stopped = await takeDown(env);
      if (json) out.json({ stopped });
      else
        out.print(
          stopped
            ? 'The engine is down. Unfinished sessions go on at its next start.'
            : 'The engine was not running.',
        );
    },
  );
}

export function service(program: Command): void {
  const parent = program.command('service').description('start the engine at each login');
  define(parent, 'install', 'install a systemd user unit or a launchd agent').action(
    async ({ json }: JsonFlag) => {
      const installed = await installService(env, { onProgress });
      if (json) out.json(installed);
      else out.print(`Installed ${installed.file}.`, installed.notice);
    },
  );
  define(parent, 'uninstall', 'remove it, and the keys saved for it').action(async ({ json }: JsonFlag) => {
    const removed = await uninstallService(env);
    if (json) out.json({ removed });
    else out.print(removed ? 'Removed the service and its saved keys.' : 'No service was installed.');
  });
}

export function worker(program: Command): void {
  program
    .command('worker')
    .description('run a worker for the cluster that TEMPORAL_ADDRESS names')
    .action(async () => {
      await (runsFromCopy() ? work() : restartFromCopy()).catch(fail);
      // Temporal's runtime, or an activity that was left to the next worker, would keep this process alive.
      process.exit();
    });
}

/** The copy's program reads the same command line, in this same process. */
async function restartFromCopy(): Promise<void> {
  await import(pathToFileURL(join(await copyBuild(belayHome(env)), 'dist/belay.js')).href);
}

async function work(): Promise<void> {
  const { runWorker } = await import('../../worker/worker.ts');
  const running = await runWorker({ env });
  const { address, namespace, taskQueue } = running.target;
  err.print(
    `Working on the task queue ${taskQueue} of ${namespace} at ${address}. Ctrl-C drains and ends it.`,
  );
  await running.done;
}
