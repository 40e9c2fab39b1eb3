import type { Placement } from '../../../workflows/protocol/activities.ts';
import type { SessionRef } from '../../../workflows/protocol/session.ts';
import { VERSION } from '../../../workflows/protocol/version.ts';
import { readSpec } from '../../session/spec.ts';
import type { Services } from '../../session/work.ts';
import { roster, takesWork, type Host, type Presence } from '../../store/hosts.ts';
import { rootOf } from '../../store/ledger.ts';
import type { Store } from '../../store/store.ts';
import { BelayError } from '../../system/errors.ts';
import { readHostLog, type HostLog } from './host-log.ts';
import { localWorkspace } from './localize.ts';

/**
 * The host of the session's workspace. One that has none, or whose host is gone, is given to another. It is the
 * workspace that is placed, so a subagent is with its parent, and a campaign's units are where their slots are.
 */
export async function place(
  { store, home, host: self }: Pick<Services, 'store' | 'home' | 'host'>,
  session: SessionRef,
): Promise<Placement> {
  if (!self) {
    throw new BelayError(
      'This session is kept in PostgreSQL, but a worker on its task queue has no BELAY_STORE_URL.',
    );
  }
  const [{ workspace }, hostLog, others] = await Promise.all([
    readSpec(store, session.spec),
    readHostLog(store, rootOf(session)),
    roster(store, self),
  ]);
  for (;;) {
    const holder = hostLog.holders.get(workspace.name)?.host;
    // A host of an earlier version cannot do this work, so an idle workspace of its moves as if the host were gone.
    const host = [self, ...others.filter(({ version }) => version >= VERSION)].find(
      ({ name }) => name === holder,
    );
    if (host) {
      const { root } = localWorkspace(workspace, {
        ...home,
        workspaces: host.workspaces,
        plainWorkspaces: host.plainWorkspaces,
      });
      return {
        spec: session.spec,
        name: host.name,
        queue: host.ownQueue,
        timeoutMs: host.timeoutMs,
        workspace: root,
      };
    }
    const { name } = leastBusy(others.filter(takesWork), hostLog) ?? self;
    await hostLog.add({ kind: 'move', workspace: workspace.name, epoch: hostLog.epoch + 1, host: name });
  }
}

/** A family's workspaces are spread first. Load is some seconds old, so chance settles a tie. */
function leastBusy(hosts: Presence[], { holders }: HostLog): Presence | undefined {
  // The first workspace is the campaign's own, where no unit works, so it must not keep a slot from its host.
  const slots = [...holders.values()].slice(1);
  const held = (name: string): number => slots.filter(({ host }) => host === name).length;
  const ranked = hosts.map((host) => ({ host, held: held(host.name), load: host.load + Math.random() }));
  return ranked.sort((a, b) => a.held - b.held || a.load - b.load)[0]?.host;
}

/** Whether the session's workspace is on a host that is present, and has not been upgraded yet. */
export async function isOnOlderHost(store: Store, self: Host, session: SessionRef): Promise<boolean> {
  const [{ workspace }, hostLog, hosts] = await Promise.all([
    readSpec(store, session.spec),
    readHostLog(store, rootOf(session)),
    roster(store, self),
  ]);
  const holder = hostLog.holders.get(workspace.name)?.host;
  return holder !== self.name && hosts.some(({ name, version }) => name === holder && version < VERSION);
}
