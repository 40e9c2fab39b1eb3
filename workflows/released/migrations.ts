import type { Campaign } from '../campaign/state.ts';
import { migrate } from '../protocol/version.ts';
import type { Session } from '../session/state.ts';
import { newKeys } from '../state/keys.ts';

// One function from each version of the workflows' state to the next. Each gets a session's or a campaign's, whole
// from a run or in part from a snapshot. Once it is released, a function never changes.

interface Version1 {
  keys: { prefix: string; used: number };
  children: Record<string, object>;
}

function fromVersion1({ keys, children, ...state }: Version1): object {
  const numbered = Object.entries(children).map(
    ([id, child]) => [id, { ...child, ordinal: Number(id.split('-').at(-1)) }] as const,
  );
  return {
    ...state,
    // Work in flight has the key `PREFIX-USED-NAME`. With this stem it is found again, rather than repeated.
    keys: { ...newKeys(), stem: `${keys.prefix}-${keys.used}` },
    children: Object.fromEntries(numbered),
  };
}

export function migrateState(state: object, version: number): Session | Campaign {
  return migrate("This workflow's state", state, version, { 1: fromVersion1 });
}
