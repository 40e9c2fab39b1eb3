import type { UnitChange } from '../../workflows/protocol/campaign.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Report, SessionRecord, Snapshot, StepRecord } from '../../workflows/protocol/session.ts';
import { batchesOf } from '../system/batches.ts';
import { pages, type Store } from './store.ts';
import { readResult } from './transcript/results.ts';
import { eventsAfter, recordAfter, type UnitOutcome } from './unit-outcomes.ts';

// What the store keeps of each session: a record under its id, and its steps and events under its uuid.

const SESSIONS = 'sessions';
const STEPS = 'steps';
export const EVENTS = 'events';

const UNITS_AT_ONCE = 16;

/** The snapshot is written with its record, so that the two always agree, but few readers want it. */
type StoredRecord = SessionRecord & { snapshot?: Snapshot };

export async function getRecord(store: Store, id: string): Promise<SessionRecord | undefined> {
  return (await getSaved(store, id))?.record;
}

export async function getSaved(
  store: Store,
  id: string,
): Promise<{ record: SessionRecord; snapshot?: Snapshot } | undefined> {
  const stored = await store.get<StoredRecord>(SESSIONS, id);
  return stored && split(stored);
}

export async function listRecords(store: Store): Promise<SessionRecord[]> {
  return (await store.list<StoredRecord>(SESSIONS)).map((stored) => split(stored).record);
}

/** Writes the record, unless a later one has got there first. */
export function putRecord(store: Store, record: SessionRecord, snapshot?: Snapshot): Promise<void> {
  return store.update<StoredRecord>(SESSIONS, record.ref.id, (stored) =>
    stored && outranks(stored, record) ? undefined : { ...record, snapshot },
  );
}

/** Changes the status of a session whose workflow is gone, unless the session has gone on since. */
export function putStatus(store: Store, { ref, counters, status }: SessionRecord): Promise<void> {
  return store.update<StoredRecord>(SESSIONS, ref.id, (stored) =>
    stored?.ref.uuid === ref.uuid && stored.counters.revision <= counters.revision
      ? { ...stored, status }
      : undefined,
  );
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
export async function saveReport(store: Store, { record, snapshot, events, steps }: Report): Promise<void> {
  await Promise.all([putRecord(store, record, snapshot), appendSteps(store, record.ref.uuid, steps)]);
  const logged: SessionEvent[] = [];
  for (const event of events) logged.push(await passOnToUnits(store, record.ref.uuid, event));
  await store.append(EVENTS, record.ref.uuid, logged);
}

/**
 * Tells units what their campaign has made of them. It returns the event with what each has cost, so that a list of
 * the units needs the campaign's log alone.
 */
async function passOnToUnits(store: Store, campaign: string, event: SessionEvent): Promise<SessionEvent> {
  if (event.type !== 'units' || event.state === 'running' || event.state === 'waiting') return event;
  const { id: eventId, time, state } = event;
  const tell = async (unit: UnitChange): Promise<UnitChange> => {
    const record = await saveOutcome(store, campaign, { ...unit, state, eventId, time });
    return record ? { ...unit, spent: record.status.spent } : unit;
  };
  const units: UnitChange[] = [];
  for (const batch of batchesOf(event.units, UNITS_AT_ONCE))
    units.push(...(await Promise.all(batch.map(tell))));
  return { ...event, units };
}

/** Returns the unit's record as it was, if it has one. */
async function saveOutcome(
  store: Store,
  campaign: string,
  outcome: UnitOutcome,
): Promise<SessionRecord | undefined> {
  const { session, byScript, failure } = outcome;
  if (!session || byScript) return undefined;
  let record: StoredRecord | undefined;
  await store.update<StoredRecord>(SESSIONS, session, (stored) => {
    // An earlier campaign under the same id had units with the same ids.
    record = stored?.ref.ancestors.at(-1) === campaign ? stored : undefined;
    return record && recordAfter(record, outcome);
  });
  if (!record) return undefined;
  const output = failure && (await readResult(store, failure.stored)).text;
  await store.append(EVENTS, record.ref.uuid, eventsAfter(session, outcome, output), { sync: false });
  return record;
}

function split({ snapshot, ...record }: StoredRecord): { record: SessionRecord; snapshot?: Snapshot } {
  return { record, snapshot };
}

function outranks(stored: SessionRecord, record: SessionRecord): boolean {
  // A workflow that was refused its start, as one that reuses an id may be, must not hide the session that had it.
  if (stored.ref.spec && !record.ref.spec) return true;
  return stored.ref.uuid === record.ref.uuid
    ? stored.counters.revision > record.counters.revision
    : stored.status.startedAt > record.status.startedAt;
}
