import type { Activities } from '../workflows/protocol/activities.ts';
import { campaignActivities } from './campaign/index.ts';
import { commit, describeChanges, inspect, setup, verify } from './checks/completion.ts';
import { compact } from './conversation/compact.ts';
import { judge } from './conversation/judge.ts';
import { callModel } from './conversation/step.ts';
import { extractMemory } from './extensions/memory/extract.ts';
import { closeServers } from './extensions/mcp/pool.ts';
import { notify } from './extensions/notify/notify.ts';
import { checkpoint, prepare, release, rewind, sync } from './site/lifecycle.ts';
import { Ledger } from './store/ledger.ts';
import { webPort } from './support/web-app.ts';
import { runTool } from './tools/run-tool.ts';
import { Transcripts } from './transcript/chain.ts';
import { attend } from './work/attend.ts';
import { type Freeze, bookkeeper } from './work/bookkeeper.ts';
import { Once } from './work/once.ts';
import type { Services } from './work/work.ts';

export interface ActivitySettings extends Pick<
  Services,
  'home' | 'store' | 'host' | 'equip' | 'keyring' | 'secrets' | 'ownPorts'
> {
  /** Freezes the spec of a session that Temporal started, with the worker's configuration and environment. */
  freeze: Freeze;
}

export function createActivities(settings: ActivitySettings): Activities {
  const { store } = settings;
  const once = new Once({
    ...settings,
    ledger: new Ledger(store),
    transcripts: new Transcripts(store),
    // Read for each piece of work, because `belay ui` may take another port while the worker runs.
    get ownPorts() {
      return [...settings.ownPorts, webPort(settings.home)];
    },
  });
  const { open, publish, checkChildren } = bookkeeper(store, settings.freeze);
  const attended =
    <Input, Output>(perform: (input: Input) => Promise<Output>) =>
    (input: Input) =>
      attend(perform(input), settings.secrets);

  return {
    open: attended(open),
    place: attended(async ({ of }) => (await import('./hosts/place.ts')).place(settings, of)),
    publish: attended(publish),
    notify: (input) => notify(settings, input),
    checkChildren: attended(checkChildren),
    halt: attended(({ keys }) => once.halt(keys)),

    prepare: once.activity(prepare),
    setup: once.activity(setup),
    callModel: once.activity(callModel),
    compact: once.activity(compact),
    runTool: once.activity(runTool, ({ kind }, { readOnly }) => kind !== 'ask' && !readOnly),
    checkpoint: once.activity(checkpoint),

    stopHooks: once.activity(async (work, input) =>
      (await import('./extensions/hooks/stop.ts')).stopHooks(work, input),
    ),
    inspect: once.activity(inspect),
    verify: once.activity(verify),
    judge: once.activity(judge),
    describeChanges: once.activity(describeChanges),
    commit: once.activity(commit),
    rewind: once.activity(rewind),
    sync: once.activity(sync),
    release: once.activity((work) => closeServers(work).then(() => release(work))),
    extractMemory: once.anywhere(extractMemory, ({ kind }) => kind === 'learned'),
    ...campaignActivities(once),
  };
}
