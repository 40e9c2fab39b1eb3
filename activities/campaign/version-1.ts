import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/common';
import type { UnitChange, UnitState } from '../../workflows/protocol/campaign.ts';
import {
  canarySize,
  newCourse,
  type Course,
  type Opening,
  type Unit,
} from '../../workflows/protocol/course.ts';
import { isLive, type SessionEvent } from '../../workflows/protocol/events.ts';
import { recorded } from '../session/once.ts';
import { campaignOf } from '../session/spec.ts';
import type { OutcomeOf, Work } from '../session/work.ts';
import { EVENTS } from '../store/sessions.ts';
import { pages, type Store } from '../store/store.ts';
import { readList } from '../store/units.ts';
import { readTip } from '../workspace/branch.ts';
import { database, git } from '../workspace/git.ts';
import { sessionRef } from '../workspace/names.ts';
import { readRef } from '../workspace/refs.ts';
import type { Repo } from '../workspace/repo.ts';
import { advise } from './brief.ts';
import { freeSlots } from './slots.ts';

// Version 1 saved no snapshots. It kept a campaign's course only at an orderly end, so otherwise the log has to do.

/** The table with the courses that version 1 kept. */
const KEPT = 'campaigns';

interface Progress {
  course: Course;
  opening?: Opening;
}

export async function readCourse(work: Work): OutcomeOf<'readCourse'> {
  const { store, session, key } = work;
  const kept = await recorded(
    work,
    `${key}-read`,
    async () => (await store.get<{ progress?: Progress }>(KEPT, session.uuid)) ?? {},
  );
  // The campaign moves on from here, so this must not be found again.
  await store.delete(KEPT, session.uuid);
  if (!kept.progress) return fromLog(work);
  return { ...kept.progress, course: { ...newCourse(), ...kept.progress.course } };
}

async function fromLog(work: Work): Promise<Progress> {
  const { store, session, spec } = work;
  const { repo, id } = spec.workspace;
  const events = await readEvents(store, session.uuid);
  const list = events.findLast((event) => event.type === 'units-listed')?.list;
  const changes = latestChanges(events);
  await endOrphans(work, changes);
  const start = await readRef(repo, sessionRef(id, 'base'));
  if (!start || !list || changes.length === 0) return { course: newCourse(), opening: { step: 'workspace' } };

  const tip = await readTip(repo, id);
  const hasLanded = (name: string): boolean =>
    changes.some((unit) => unit.index === undefined && unit.name === name && unit.state === 'landed');
  const messages = events.flatMap((event) =>
    event.type === 'message'
      ? event.text
      : event.type === 'decision' && event.request.session === session.id
        ? (event.message ?? [])
        : [],
  );
  const course: Course = {
    ...newCourse(),
    stage: campaignOf(spec).before && !hasLanded('--before') ? 'plan' : 'units',
    hadAfter: hasLanded('--after'),
    base: (await lastMerged(repo, start, tip)) ?? start,
    tip,
    list,
    advice: messages.length > 0 ? (await advise(work, { ...work, messages })).advice : undefined,
  };
  const byIndex = new Map(changes.map((change) => [change.index, change]));
  const begun = changes.reduce((most, { index = -1 }) => Math.max(most, index + 1), 0);
  const landed: Unit[] = [];
  for (const { name, after } of (await readList(store, list.hash)).slice(0, begun)) {
    const index = course.listed++;
    const { state, session: child, note } = byIndex.get(index) ?? {};
    const unit: Unit = {
      name,
      after,
      assignment: { kind: 'listed', index },
      state: state === 'parked' ? state : 'pending',
      note,
      returns: 0,
    };
    if (child) unit.session = { id: child, ordinal: Number(child.split('-').at(-1)) };
    if (state === 'skipped') course.skipped.push(index);
    else (state === 'landed' ? landed : course.units).push(unit);
  }
  const size = canarySize(campaignOf(spec).canary, list.total);
  const isReviewed = events.some(
    (event) => event.type === 'decision' && event.request.kind === 'review' && event.decision === 'allow',
  );
  return {
    course: {
      ...course,
      landed: landed.length,
      canary: size && !isReviewed ? { size, units: landed } : undefined,
    },
  };
}

type Change = UnitChange & { state: UnitState };

function latestChanges(events: SessionEvent[]): Change[] {
  const changes = events.flatMap((event) =>
    event.type === 'units' ? event.units.map((unit) => ({ ...unit, state: event.state })) : [],
  );
  return [...new Map(changes.map((change) => [change.index ?? change.name, change])).values()];
}

/** The base that the latest sync brought in. Only a sync puts a merge on a campaign's branch. */
async function lastMerged(repo: Repo, start: string, tip: string): Promise<string | undefined> {
  const parents = await git(database(repo), [
    'log',
    '-1',
    '--first-parent',
    '--merges',
    '--format=%P',
    `${start}..${tip}`,
  ]);
  return parents.trim().split(' ')[1];
}

/** The log does not say which slots they have, so they are ended, and go on from their last step in new ones. */
async function endOrphans(work: Work, changes: Change[]): Promise<void> {
  for (const { state, session } of changes) {
    if (state !== 'running' || !session) continue;
    await getClient()
      .workflow.getHandle(session)
      .terminate('Its campaign starts it again.')
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
  await freeSlots(work, { ...work, slots: campaignOf(work.spec).parallel });
}

async function readEvents(store: Store, uuid: string): Promise<SessionEvent[]> {
  const events = new Map<string, SessionEvent>();
  for await (const { items } of pages<SessionEvent>(store, EVENTS, uuid)) {
    for (const event of items) if (!isLive(event)) events.set(event.id, event);
  }
  return [...events.values()];
}
