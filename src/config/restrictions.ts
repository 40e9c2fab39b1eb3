import { isList, isSection, nameOf, type Entry } from './layers.ts';

// Which of a repository's settings apply without `belay trust`. Whatever is not named here needs it,
// so a new setting is safe before anyone has thought about it.

const HARMLESS = new Set([
  'model',
  'smallModel',
  'planModel',
  'fallbackModel',
  'escalate',
  'sweep',
  'effort',
  'context.compactAt',
  'commit.subject',
  'verifyTimeout',
  'verifyRetries',
  'approvalTimeout',
  'judge',
  'results',
  'exitOnRequest',
  'protect',
  'permissions.ask',
  'permissions.deny',
  'sandbox.denyRead',
]);

interface Situation {
  /** The value of the same setting in the user's own configuration. */
  current: unknown;
  sandboxed: boolean;
}

/** By the entry's name, or by its section. */
const HARMLESS_WHEN: Record<string, (value: unknown, situation: Situation) => boolean> = {
  verify: (_, { sandboxed }) => sandboxed,
  script: (_, { sandboxed }) => sandboxed,
  // `plan` is not stricter than `ask`: an approved plan goes on in `auto`.
  mode: (_, { current }) => current === 'auto',
  budget: (value, { current }) => current === undefined || Number(value) <= Number(current),
  guard: (value) => value === 'ask',
  knownFailures: (value) => value === false,
  review: (value) => value === true,
  inPlace: (value) => value === false,
  memory: (value) => value === false,
  dirty: (value) => value === false,
  'sandbox.enabled': (value) => value === true,
  // An endpoint would receive the user's code, and a price of zero would lift the budget.
  models: (value, { current }) =>
    current === undefined &&
    isSection(value) &&
    Object.keys(value).every((key) => key === 'window' || key === 'maxOutput'),
};

/** Whether the entry could ever run code outside the sandbox or widen access. */
export function mayNeedTrust(entry: Entry): boolean {
  return !HARMLESS.has(nameOf(entry)) && !(isList(entry.value) && entry.value.length === 0);
}

export function needsTrust(entry: Entry, situation: Situation): boolean {
  if (!mayNeedTrust(entry) || entry.value === situation.current) return false;
  const isHarmless = HARMLESS_WHEN[nameOf(entry)] ?? HARMLESS_WHEN[entry.key];
  return !isHarmless?.(entry.value, situation);
}
