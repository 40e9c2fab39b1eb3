import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Report, SessionRecord, StepRecord } from '../../workflows/protocol/session.ts';
import { type Store, ifDamaged, pages } from './store.ts';

// What the store keeps of each session: a record under its id, and its steps and events under its uuid.

const SESSIONS = 'sessions';
const STEPS = 'steps';
export const EVENTS = 'events';

export function getRecord(store: Store, id: string): Promise<SessionRecord | undefined> {
  return store.get(SESSIONS, id);
}

export function listRecords(store: Store): Promise<SessionRecord[]> {
  return store.list(SESSIONS);
}

/** Writes the record, unless a later one has got there first. */
export async function putRecord(store: Store, record: SessionRecord): Promise<void> {
  const stored = await getRecord(store, record.ref.id).catch(ifDamaged);
  const isLater =
    stored?.ref.uuid === record.ref.uuid
      ? stored.counters.revision > record.counters.revision
      : stored && stored.status.startedAt > record.status.startedAt;
  // A workflow that was refused its start, as one that reuses an id may be, must not hide the session that had it.
  const isUsurper = stored?.ref.spec && !record.ref.spec;
  if (!isLater && !isUsurper) await store.put(SESSIONS, record.ref.id, record);
}

/** Deletes the record, unless the session has gone on since. */
export async function deleteRecord(store: Store, { ref, status }: SessionRecord): Promise<void> {
  const stored = await getRecord(store, ref.id);
  if (stored?.status.updatedAt === status.updatedAt) await store.delete(SESSIONS, ref.id);
}

export function appendSteps(store: Store, uuid: string, steps: StepRecord[]): Promise<void> {
  return store.append(STEPS, uuid, steps);
}

/** The session's steps, in order. */
export async function readSteps(store: Store, uuid: string): Promise<StepRecord[]> {
  const steps = new Map<number, StepRecord>();
  for await (const { items } of pages<StepRecord>(store, STEPS, uuid)) {
    for (const record of items) {
      if (record.time >= (steps.get(record.step)?.time ?? '')) steps.set(record.step, record);
    }
  }
  return [...steps.values()].sort((a, b) => a.step - b.step);
}

/** Events come last, so that whoever sees one finds the record and the steps that go with it. */
export async function saveReport(store: Store, { record, events, steps }: Report): Promise<void> {
  await Promise.all([putRecord(store, record), appendSteps(store, record.ref.uuid, steps)]);
  await store.append<SessionEvent>(EVENTS, record.ref.uuid, events);
}
