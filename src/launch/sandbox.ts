import { type SandboxCheck, checkSandbox } from '../../activities/runner/sandbox/check.ts';
import { workingHosts } from '../../activities/store/hosts.ts';
import { configuredCluster } from '../engine/target.ts';
import type { Host } from './order.ts';

/**
 * Whether commands can be sandboxed where they will run. Workers that share a store say so there. If only some
 * can, the answer is no, and a session that lands on one that can is sandboxed all the same.
 */
export async function checkWorkerSandbox({ env, store }: Pick<Host, 'env' | 'store'>): Promise<SandboxCheck> {
  const cluster = store.shared && configuredCluster(env);
  if (!cluster) return checkSandbox(env);
  const hosts = (await workingHosts(store, cluster.taskQueue)).filter(({ sandbox }) => sandbox);
  for (const { name, sandbox } of hosts) {
    if (sandbox?.ok === false) return { ...sandbox, problem: `On the host ${name}: ${sandbox.problem}` };
  }
  // With no worker to ask, this machine's sandbox is the safer guess: a worker without one then runs no command.
  if (hosts.length > 0 || (await checkSandbox(env)).ok) return { ok: true };
  return {
    ok: false,
    problem: 'No worker is up to say whether it has a sandbox.',
    fix: 'Start `belay worker` on a host that has one.',
  };
}
