// What the simulator's activities return when all goes well, and the makings of other outcomes.
import { ApplicationFailure } from '@temporalio/common';
import { launchOf } from '../../workflows/protocol/session.ts';

const spent = (steps) => ({ usd: steps, tokens: steps, steps });
export const spending = (steps = 0) => ({ own: spent(steps), shared: spent(steps) });

export function launch(profile = {}) {
  const names = {
    spec: 'spec',
    task: 'Do it.',
    repo: '/repo',
    branch: 'belay/one',
    workspace: '/files',
    model: 'm',
  };
  const settings = {
    priced: true,
    mode: 'auto',
    budget: {},
    verifyRetries: 1,
    guard: 'ask',
    kind: 'root',
    historyLimit: 10_000,
  };
  return launchOf({ ...names, ...settings, ...profile });
}

export const ANSWER = { kind: 'answer', text: 'Done.', stored: 'answer' };
export const answerOf = (text) => ({ ...ANSWER, text });
export const RESULT = { kind: 'result', stored: 'result', preview: '', isError: false };
export const RED = {
  kind: 'failed',
  how: 'exited with status 1',
  stored: 'red',
  preview: '',
  fingerprint: 'red',
};

export const calls = (...summaries) => ({
  kind: 'calls',
  calls: summaries.map((summary) => ({ summary, preview: '', readOnly: summary.startsWith('read') })),
});

/** A model that gives these replies, one for each step, and then says that it is done. */
export const model =
  (...replies) =>
  ({ step }) => ({
    head: `head-${step}`,
    spending: spending(step),
    reported: true,
    ...(replies[step - 1] ?? ANSWER),
  });

/** Gives these outcomes in turn, and then the last for ever. A function among them is called. */
export const inTurn =
  (...outcomes) =>
  (...args) => {
    const outcome = outcomes.length > 1 ? outcomes.shift() : outcomes[0];
    return typeof outcome === 'function' ? outcome(...args) : outcome;
  };

export const fails = (message) => () => Promise.reject(ApplicationFailure.nonRetryable(message));
export const hangs = () => new Promise(() => {});

/** A tool call that needs an approval, with which `rules` can be remembered. */
export const needsApproval =
  (rules = undefined) =>
  ({ approved, step }) =>
    approved
      ? RESULT
      : {
          kind: 'ask',
          shown: `call ${step}`,
          request: { kind: 'tool', summary: 'Run it?', detail: '', remember: rules?.(step) },
        };

const PASSED = { kind: 'passed' };

export const ACTIVITIES = {
  publish: () => ({ searchable: false }),
  halt: () => ({}),
  prepare: () => ({ kind: 'ready', base: 'base', checkpoint: 'start' }),
  setup: () => PASSED,
  verify: () => PASSED,
  callModel: model(),
  runTool: () => RESULT,
  checkpoint: ({ step }) => ({ checkpoint: `files-${step}`, notes: [] }),
  inspect: ({ checkpoint }) => ({ checkpoint, restored: [], conflicts: [] }),
  guard: () => ({ kind: 'compared', findings: [] }),
  describeChanges: () => ({ summary: '1 file', detail: '+new' }),
  commit: () => ({}),
  takeIn: () => ({ kind: 'current' }),
  release: () => ({}),
  findChild: () => ({ kind: 'running' }),

  listUnits: ({ list, from }) => ({ units: [...list].slice(from).map((name) => ({ name, after: [] })) }),
  advise: () => ({ advice: 'advice' }),
  briefUnit: () => ({ launch: launch({ kind: 'unit' }) }),
  moveUnit: ({ slot }) => ({ spec: `spec-${slot}`, workspace: `/slot-${slot}` }),
  mergeUnits: ({ tip, offers }) => ({
    candidate: [tip, ...offers.map(({ files }) => files.checkpoint)].join('+'),
    tree: [...tip.split('+'), ...offers.map(({ files }) => files.checkpoint)].sort().join('+'),
    merged: offers.map(({ id }) => ({ id, kind: 'applied', strayed: [], isEmpty: false })),
  }),
  relateUnits: () => ({ groups: [] }),
  mergeOthers: () => ({ kind: 'current' }),
  land: () => ({}),
  freeSlots: () => ({}),
};

let revision = 0;

/** A child's `news` signal. */
export function news(id, more = {}) {
  const quiet = { state: 'running', requests: [], starved: false, shared: spent(0), activeMs: 0, grants: [] };
  return { id, revision: ++revision, ...quiet, ...more };
}
