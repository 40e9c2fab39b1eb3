import type { PullRequest } from '../../workflows/protocol/status.ts';
import type { Activities } from '../../workflows/protocol/activities.ts';
import type { InputOf } from '../session/work.ts';
import { sha256 } from '../system/hash.ts';
import { maskSecrets } from '../system/secrets.ts';
import { onForge, type ForgeServices } from './access.ts';
import { findAsked } from './comments.ts';
import type { Check } from './forges/forge.ts';

/** One poll. It starts no process, and writes nothing. */
export function lookAtPull(
  services: ForgeServices,
  input: InputOf<'lookAtPull'>,
): ReturnType<Activities['lookAtPull']> {
  return onForge(services, input.target, async (forge, site) => {
    const { state, head, base, baseCommit, mayConflict } = await forge.getPull(input.number);
    const checks = await forge.listChecks(head);
    const failed = checks.filter((check) => check.state === 'failed').map(({ id }) => id);
    const asked = state === 'open' ? await findAsked(forge, site, input) : undefined;
    return {
      kind: 'seen' as const,
      ...{ pollMs: site.pollMs, state, head, base, baseCommit, mayConflict },
      checks: sumUp(checks),
      failedRuns: failed.length > 0 ? sha256([head, ...failed.sort()].join()).slice(0, 12) : undefined,
      asked: asked && { ...asked, message: maskSecrets(asked.message, services.secrets()) },
      below: input.below ? (await forge.getPull(input.below)).state : undefined,
    };
  });
}

/** With no check at all, nothing has passed. */
function sumUp(checks: Check[]): PullRequest['checks'] {
  if (checks.some(({ state }) => state === 'failed')) return 'failed';
  return checks.length > 0 && checks.every(({ state }) => state === 'passed') ? 'passed' : 'pending';
}
