// Runs an activity on one host of several: its spec may come from another machine, and its workspace may move.
import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Conversation, Keyed } from '../../../workflows/protocol/activities.ts';
import { checkSandbox, type SandboxCheck } from '../../runner/sandbox/check.ts';
import { Moved } from '../../session/heartbeat.ts';
import type { Spec } from '../../session/spec.ts';
import type { Work } from '../../session/work.ts';
import { rootOf } from '../../store/ledger.ts';
import { BelayError, ifExists } from '../../system/errors.ts';
import { makePrivateFolder, writeDurably } from '../../system/files.ts';
import { inTurn } from '../../system/in-turn.ts';
import { exists } from '../../workspace/folders.ts';
import type { Mirror } from '../../workspace/mirror.ts';
import { removeWorkspace, stayMarker } from '../../workspace/workspace.ts';
import { rebuildIfMissing } from '../rebuild.ts';
import { runnerOf } from '../runner.ts';
import { readHostLog } from './host-log.ts';
import { localize, mirrorWithCheckpoints } from './localize.ts';
import { adoptRefs, deliver, ship, type Lease } from './ship.ts';

let sandbox: Promise<SandboxCheck> | undefined;

/** Does the work with this host's paths. Its outcome counts only if the workspace is here from start to end. */
export async function runOnHost<Input extends Keyed, Outcome extends object>(
  foreign: Work,
  input: Input,
  perform: (work: Work, input: Input) => Promise<Outcome>,
): Promise<Outcome> {
  const { store, home, session, spec } = foreign;
  const { name } = spec.workspace;
  const hostLog = await readHostLog(store, rootOf(session));
  const isHere = (): boolean => hostLog.holders.get(name)?.host === foreign.host?.name;
  const epoch = hostLog.epochOf(name);
  if (!isHere()) throw new Moved();

  const mirror = await mirrorWithCheckpoints(store, home, spec, hostLog.root);
  const claim = async (key: string): Promise<boolean> => {
    const mine = { host: foreign.host?.name, epoch };
    return (await store.putIfAbsent(`claims/${session.uuid}`, key, mine)).epoch === epoch;
  };
  const work = { ...foreign, spec: await withLocalSandbox(localize(spec, home, mirror)), claim };
  const lease = { work, hostLog, epoch };
  const { workspace } = work.spec;
  /** Takes a step that concerns the whole workspace, unless that has moved on. */
  const holding = <T>(step: () => Promise<T> | undefined): Promise<T | undefined> =>
    inTurn(workspace.folder, async () => {
      await hostLog.catchUp();
      if (hostLog.epochOf(name) === epoch) return step();
      if (!isHere()) await runnerOf(home, workspace).shutdown();
      throw new Moved();
    });

  await holding(() => takeOver(lease, mirror));
  const outcome = await perform(work, await withWorkspace(work, input));
  if (mirror) await holding(() => ship(lease, mirror, commitsIn(outcome)));
  const notice = await holding(() => (mirror && spec.kind === 'root' ? deliver(lease, mirror) : undefined));
  if (notice) work.log.note(notice, 'warning');
  return notice ? { ...outcome, notice } : outcome;
}

/** The commits that an outcome hands to the workflow. A campaign's merges have no ref, yet other hosts need them. */
function commitsIn(value: unknown): string[] {
  return Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(
    ([name, part]: [string, unknown]) =>
      (name === 'checkpoint' || name === 'candidate') && typeof part === 'string' ? [part] : commitsIn(part),
  );
}

/** A sandbox that the spec's machine lacked may work here. One that it had is never given up. */
async function withLocalSandbox(spec: Spec): Promise<Spec> {
  const works = spec.sandbox === 'unavailable' && (await (sandbox ??= checkSandbox())).ok;
  return works ? { ...spec, sandbox: 'on' } : spec;
}

/** Deletes stale files, so that they are rebuilt: this workspace may have run on this host before. */
async function takeOver(lease: Lease, mirror: Mirror | undefined): Promise<void> {
  const { home, spec, host } = lease.work;
  const { workspace } = spec;
  const [marker, stay] = [stayMarker(workspace), `${lease.epoch} ${mirror?.id ?? ''}`];
  if ((await ifExists(readFile(marker, 'utf8'))) === stay) return;
  if (!(await exists(workspace.repo.gitDir))) {
    throw new BelayError(
      `The host ${host?.name} has no repository at ${workspace.repo.root}. With workers on other machines, give --repo a git URL.`,
    );
  }
  await runnerOf(home, workspace).remove();
  await removeWorkspace(workspace);
  if (mirror) await adoptRefs(lease);
  await lease.work.equip(spec);
  await makePrivateFolder(dirname(workspace.folder));
  await writeDurably(marker, stay);
}

/** Other activities rebuild a missing workspace themselves. A model call does not, so that is done here. */
async function withWorkspace<Input extends Keyed>(work: Work, input: Input): Promise<Input> {
  if (!('additions' in input)) return input;
  const conversation = input as Input & Conversation;
  const text = await rebuildIfMissing(work, conversation);
  return text ? { ...input, additions: [...conversation.additions, { kind: 'note', text }] } : input;
}
