import type { Activities } from '../workflows/protocol/activities.ts';
import { advise, briefUnit } from './campaign/brief.ts';
import { findUnits } from './campaign/find-units.ts';
import { briefJudge } from './campaign/judge.ts';
import { finalVerify, land, mergeUnits } from './campaign/landing.ts';
import { listUnits, readProposal, relist, sweep } from './campaign/list.ts';
import { relateUnits } from './campaign/relate.ts';
import { scriptUnits } from './campaign/script.ts';
import { freeSlots, moveUnit } from './campaign/slots.ts';
import { mergeBase, mergeOthers } from './campaign/sync.ts';
import { readCourse } from './campaign/version-1.ts';
import { compact } from './conversation/compact.ts';
import { extractMemory } from './conversation/extract-facts.ts';
import { judge } from './conversation/judge.ts';
import { callModel } from './conversation/step.ts';
import { loggingEdits } from './jobs/agent-edits.ts';
import { commit, describeChanges, inspect, storeAnswer } from './jobs/checks/completion.ts';
import { thenCheckpoint } from './jobs/early-checkpoint.ts';
import { inWorkspace } from './jobs/in-workspace.ts';
import { takeIn } from './jobs/intake.ts';
import { restIfParked } from './jobs/runner.ts';
import { checkpoint, prepare, release, rewind, sync } from './jobs/workspace.ts';
import { briefAuditor, readAudit } from './proof/audit.ts';
import { guard } from './proof/guard.ts';
import { setup } from './proof/place.ts';
import { verify } from './proof/verify.ts';
import { fetchHead, findTarget, pushWork, retargetPull, tryBaseMerge } from './pulls/branches.ts';
import { postAnswers } from './pulls/comments.ts';
import { readFailures } from './pulls/failures.ts';
import { lookAtPull } from './pulls/look.ts';
import { assembleParts, briefPiece, divideWork } from './pulls/pieces.ts';
import { writePull } from './pulls/write.ts';
import { checkChildren, findChild } from './session/children.ts';
import { withHeartbeat } from './session/heartbeat.ts';
import { notify } from './session/notifications/notify.ts';
import { Once } from './session/once.ts';
import { recordActivities, type Freeze, type Refreeze } from './session/records.ts';
import { webPort } from './session/web-app.ts';
import type { Services } from './session/work.ts';
import { Ledger } from './store/ledger.ts';
import { Transcripts } from './store/transcript/chain.ts';
import { closeServers } from './tools/mcp/pool.ts';
import { runTool } from './tools/run-tool.ts';

export interface ActivitySettings extends Pick<
  Services,
  | 'home'
  | 'store'
  | 'host'
  | 'equip'
  | 'keyring'
  | 'secrets'
  | 'forges'
  | 'ownPorts'
  | 'credentialFiles'
  | 'isMonitored'
> {
  /** Freezes the spec of a session that Temporal started, with the worker's configuration and environment. */
  freeze: Freeze;
  refreeze: Refreeze;
  workQueue: string;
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
  const { open, reconfigure, publish } = recordActivities(store, settings.freeze, settings.refreeze);
  const activity =
    <Input, Output>(perform: (input: Input) => Promise<Output>) =>
    (input: Input) =>
      withHeartbeat(perform(input), settings.secrets);
  const onceInWorkspace: Once['keyed'] = (perform, isFinal) => once.keyed(inWorkspace(perform), isFinal);
  const keyed: Once['keyed'] = (perform, isFinal) => activity(onceInWorkspace(perform, isFinal));
  // These look before they write, and what they find holds only for the moment.
  const onForge: Once['keyed'] = (perform) => keyed(perform, () => false);
  const callTool = onceInWorkspace(
    loggingEdits(runTool),
    ({ kind }, { readOnly }) => kind !== 'ask' && !readOnly,
  );

  return {
    workQueue: () => Promise.resolve(settings.workQueue),
    open: activity(open),
    reconfigure: activity(reconfigure),
    place: activity(async ({ of }) => (await import('./jobs/hosts/place.ts')).place(settings, of)),
    publish: activity((report) => {
      // If this fails, the runner still ends once it has been idle for longer.
      restIfParked(settings, report.record).catch(() => {});
      return publish(report);
    }),
    notify: (input) => notify(settings, input),
    checkChildren: activity(({ ids }) => checkChildren(store, ids)),
    findChild: activity(({ id }) => findChild(store, id)),
    halt: activity(({ of, keys, giveUp }) => once.halt(of, keys, giveUp)),

    prepare: keyed(prepare),
    setup: keyed(setup),
    callModel: keyed(callModel),
    compact: keyed(compact),
    runTool: activity(thenCheckpoint(callTool, onceInWorkspace(checkpoint))),
    default: activity(callTool),
    checkpoint: keyed(checkpoint),

    stopHooks: keyed(async (work, input) => (await import('./jobs/hooks/stop.ts')).stopHooks(work, input)),
    storeAnswer: keyed(storeAnswer),
    inspect: keyed(inspect),
    verify: keyed(verify),
    guard: keyed(guard),
    briefAuditor: keyed(briefAuditor),
    readAudit: keyed(readAudit),
    judge: keyed(judge),
    describeChanges: keyed(describeChanges),
    commit: keyed(commit),
    rewind: keyed(rewind),
    sync: keyed(sync),
    takeIn: keyed(takeIn),
    release: keyed(async (work, input) => {
      if (!input.child) await closeServers(work);
      return release(work, input);
    }),
    extractMemory: activity(once.keyed(extractMemory, ({ kind }) => kind === 'learned')),

    listUnits: keyed(listUnits),
    readProposal: keyed(readProposal),
    advise: keyed(advise),
    briefUnit: keyed(briefUnit),
    scriptUnits: keyed(scriptUnits),
    findUnits: keyed(findUnits),
    moveUnit: keyed(moveUnit),
    mergeUnits: keyed(mergeUnits),
    relateUnits: keyed(relateUnits),
    land: keyed(land),
    finalVerify: keyed(finalVerify),
    mergeBase: keyed(mergeBase),
    mergeOthers: keyed(mergeOthers),
    relist: keyed(relist),
    sweep: keyed(sweep),
    briefJudge: keyed(briefJudge),
    freeSlots: keyed(freeSlots),
    readCourse: keyed(readCourse),

    findTarget: onForge(findTarget),
    pushWork: onForge(pushWork),
    writePull: onForge(writePull),
    postAnswers: onForge(postAnswers),
    lookAtPull: activity((input) => lookAtPull(settings, input)),
    readFailures: onForge(readFailures),
    fetchHead: onForge(fetchHead),
    tryBaseMerge: onForge(tryBaseMerge),
    retargetPull: onForge(retargetPull),
    divideWork: onForge(divideWork),
    assembleParts: keyed(assembleParts),
    briefPiece: keyed(briefPiece),
  };
}
