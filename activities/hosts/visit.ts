// What a piece of work needs around it when its spec may come from another machine, and its workspace may move.
import { readFile } from 'node:fs/promises';
import type { Conversation, Keyed } from '../../workflows/protocol/activities.ts';
import { type SandboxCheck, checkSandbox } from '../sandbox/check.ts';
import { mendWorkspace } from '../site/mend.ts';
import { runnerOf } from '../site/runner.ts';
import type { Spec } from '../spec.ts';
import { rootOf } from '../store/ledger.ts';
import { BelayError, ifExists } from '../support/errors.ts';
import { makePrivateFolder, writeDurably } from '../support/files.ts';
import { Moved } from '../work/attend.ts';
import type { Work } from '../work/work.ts';
import { exists } from '../workspace/folders.ts';
import { removeWorkspace, stayMarker } from '../workspace/workspace.ts';
import { localize, stockedMirror } from './localize.ts';
import { readLogbook } from './logbook.ts';
import type { Mirror } from './mirror.ts';
import { type Hold, adoptRefs, deliver, ship } from './ship.ts';
import { inTurn } from './turns.ts';

let sandbox: Promise<SandboxCheck> | undefined;

/** Does the work with this host's paths. Its outcome counts only if the workspace is here from start to end. */
export async function visit<Input extends Keyed, Outcome extends object>(
  foreign: Work,
  input: Input,
  perform: (work: Work, input: Input) => Promise<Outcome>,
): Promise<Outcome> {
  const { store, home, session, spec } = foreign;
  const { name } = spec.workspace;
  const logbook = await readLogbook(store, rootOf(session));
  const isHere = (): boolean => logbook.holders.get(name)?.host === foreign.host?.name;
  const epoch = logbook.epochOf(name);
  if (!isHere()) throw new Moved();

  const mirror = await stockedMirror(store, home, spec, logbook.root);
  const claim = async (key: string): Promise<boolean> => {
    const mine = { host: foreign.host?.name, epoch };
    return (await store.putIfAbsent(`claims/${session.uuid}`, key, mine)).epoch === epoch;
  };
  const work = { ...foreign, spec: await fitted(localize(spec, home, mirror)), claim };
  const hold = { work, logbook, epoch };
  const { workspace } = work.spec;
  /** Takes a step that concerns the whole workspace, unless that has moved on. */
  const holding = <T>(step: () => Promise<T> | undefined): Promise<T | undefined> =>
    inTurn(workspace.folder, async () => {
      await logbook.catchUp();
      if (logbook.epochOf(name) === epoch) return step();
      if (!isHere()) await runnerOf(home, workspace).shutdown();
      throw new Moved();
    });

  await holding(() => takeOver(hold, mirror));
  const outcome = await perform(work, await withWorkspace(work, input));
  if (mirror) await holding(() => ship(hold, mirror, commitsIn(outcome)));
  const notice = await holding(() =>
    mirror && session.ancestors.length === 0 ? deliver(hold, mirror) : undefined,
  );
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
async function fitted(spec: Spec): Promise<Spec> {
  const works = spec.sandbox === 'unavailable' && (await (sandbox ??= checkSandbox())).ok;
  return works ? { ...spec, sandbox: 'on' } : spec;
}

/** Whatever an earlier stay of the workspace has left here is out of date, so it goes, to be rebuilt. */
async function takeOver(hold: Hold, mirror: Mirror | undefined): Promise<void> {
  const { home, spec, host } = hold.work;
  const { workspace } = spec;
  const [marker, stay] = [stayMarker(workspace), `${hold.epoch} ${mirror?.id ?? ''}`];
  if ((await ifExists(readFile(marker, 'utf8'))) === stay) return;
  if (!(await exists(workspace.repo.gitDir))) {
    throw new BelayError(
      `The host ${host?.name} has no repository at ${workspace.repo.root}. With workers on other machines, give --repo a git URL.`,
    );
  }
  await runnerOf(home, workspace).remove();
  await removeWorkspace(workspace);
  if (mirror) await adoptRefs(hold);
  await hold.work.equip(spec);
  await makePrivateFolder(home.workspaces);
  await writeDurably(marker, stay);
}

/** Other work mends a missing workspace by itself. A model call only reads it, so it is mended here. */
async function withWorkspace<Input extends Keyed>(work: Work, input: Input): Promise<Input> {
  if (!('additions' in input)) return input;
  const conversation = input as Input & Conversation;
  const text = await mendWorkspace(work, conversation);
  return text ? { ...input, additions: [...conversation.additions, { kind: 'note', text }] } : input;
}
