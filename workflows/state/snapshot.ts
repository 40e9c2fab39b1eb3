import type { Snapshot } from '../protocol/session.ts';
import { VERSION } from '../protocol/version.ts';
import type { Control } from './control.ts';

/** The record has these, or they mean nothing to a later workflow. */
const LEFT_OUT: ReadonlySet<string> = new Set<keyof Control>([
  'ref',
  'profile',
  'startedAt',
  'counters',
  'host',
  'budget',
  'spending',
  'activeMs',
  'clockedAt',
  'grants',
  'receipts',
  'ended',
  'lastEnding',
  'following',
  'outbox',
]);

export function snapshotOf<State extends Control>(state: State): Snapshot {
  const kept = Object.entries(state).filter(([name]) => !LEFT_OUT.has(name));
  return { version: VERSION, state: Object.fromEntries(kept) };
}

/** Lays a snapshot over the state that a record gave. Each turn can be taken again, so the work goes on from there. */
export function restore(control: Control, { state }: Snapshot): void {
  const { parent } = control;
  Object.assign(control, state, { restoredAt: Date.now() });
  // Nothing is known of the children's workflows until they have been looked for.
  for (const child of Object.values(control.children)) delete child.told;
  if (parent) {
    control.parent = parent;
    return;
  }
  // A person has asked for more, which outranks what they asked before.
  delete control.stopping;
  delete control.ending;
  delete control.paused;
}
