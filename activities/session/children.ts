import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/common';
import { PARENT_GONE, type ChildEnding, type FoundChild } from '../../workflows/protocol/children.ts';
import { launchOf, positionOf, type Position, type SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded } from '../../workflows/protocol/status.ts';
import { getRecord, getSaved, readSteps } from '../store/sessions.ts';
import { ifDamaged, type Store } from '../store/store.ts';
import { currentProfile } from './spec.ts';

// How a parent learns what has become of a child that sends no news.

const TERMINATED = 'Its workflow was terminated.';

export async function checkChildren(store: Store, ids: string[]): Promise<ChildEnding[]> {
  const endings = ids.map(async (id) => {
    if (await isRunning(id)) return [];
    return [endingOf(id, await getRecord(store, id).catch(ifDamaged), TERMINATED)];
  });
  return (await Promise.all(endings)).flat();
}

export async function findChild(store: Store, id: string): Promise<FoundChild> {
  if (await isRunning(id)) return { kind: 'running' };
  const saved = await getSaved(store, id).catch(ifDamaged);
  const resume = saved && (saved.snapshot ? saved : await ifOrphaned(store, saved.record));
  if (!resume) return { kind: 'ended', ending: endingOf(id, saved?.record, PARENT_GONE) };
  return { kind: 'cut-short', launch: launchOf(await currentProfile(store, resume.record), resume) };
}

/** A subagent that stopped only for want of its parent goes on from its last step. A unit is briefed anew instead. */
async function ifOrphaned(
  store: Store,
  record: SessionRecord,
): Promise<{ record: SessionRecord; position?: Position } | undefined> {
  if (record.profile.kind !== 'subagent' || record.status.result !== PARENT_GONE) return undefined;
  const last = (await readSteps(store, record.ref.uuid)).at(-1);
  return { record, position: last && positionOf(last) };
}

/** `otherwise` is the result of a child that did not end by itself. */
function endingOf(id: string, record: SessionRecord | undefined, otherwise: string): ChildEnding {
  const { state = 'running', result, base, checkpoint } = record?.status ?? {};
  if (!hasEnded(state)) return { id, state: 'failed', result: { text: otherwise } };
  const files = base && checkpoint ? { base, checkpoint } : undefined;
  return { id, state, result: { text: result ?? '', files } };
}

async function isRunning(id: string): Promise<boolean> {
  try {
    return (await getClient().workflow.getHandle(id).describe()).status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
