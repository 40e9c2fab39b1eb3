import type { Campaign } from '../campaign/state.ts';
import { migrate } from '../protocol/version.ts';
import type { Session } from '../session/state.ts';
import { newKeys } from '../state/keys.ts';

// One function from each version of the workflows' state to the next. Each gets a session's or a campaign's, whole
// from a run or in part from a snapshot. Once it is released, a function never changes.

interface Version1 {
  keys: { prefix: string; used: number };
  children: Record<string, object>;
  profile?: object;
  phase?: { checks?: string[] };
}

function fromVersion1({ keys, children, profile, phase, ...state }: Version1): object {
  const numbered = Object.entries(children).map(
    ([id, child]) => [id, { ...child, ordinal: Number(id.split('-').at(-1)) }] as const,
  );
  return {
    ...state,
    // Work in flight has the key `PREFIX-USED-NAME`. With this stem it is found again, rather than repeated.
    keys: { ...newKeys(), stem: `${keys.prefix}-${keys.used}` },
    children: Object.fromEntries(numbered),
    ...(profile && { profile: { ...profile, guard: 'ask' } }),
    ...(phase && { phase: phase.checks ? { ...phase, checks: withGuard(phase.checks) } : phase }),
  };
}

/** The auditor takes the judge's place. Work that has come as far as its review is not held up again. */
function withGuard(checks: string[]): string[] {
  const first = checks.filter((check) => ['hooks', 'inspect', 'verify'].includes(check));
  if (first.length === 0 && !checks.includes('judge')) return checks;
  return [...first, 'guard', 'audit', 'review', ...checks.filter((check) => check === 'commit')];
}

export function migrateState(state: object, version: number): Session | Campaign {
  return migrate("This workflow's state", state, version, { 1: fromVersion1 });
}
