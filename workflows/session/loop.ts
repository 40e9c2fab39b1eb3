import { drive, isContinued, type Continued } from '../driver/drive.ts';
import type { Status } from '../protocol/status.ts';
import { beginStep, endStep } from './boundary.ts';
import { check } from './completion.ts';
import { configure, isDueToConfigure, stopWhenOutdated } from './configure.ts';
import { close, open, prepare } from './lifecycle.ts';
import { callModel, compact } from './model.ts';
import { changeSlots, isBetweenSlots } from './slot.ts';
import { newSession, progress, snapshot, type Phase, type Session, type Start } from './state.ts';
import { useTools } from './tools.ts';

/** One coding task, from its first model call to its commit. `{task, repo}` is a complete input. */
export function session(input: Start | Continued<Session>): Promise<Status> {
  return drive(isContinued<Session>(input) ? input.state : newSession(input), {
    async turn(state) {
      if (isDueToConfigure(state)) await configure(state);
      else if (isBetweenSlots(state)) await changeSlots(state);
      else state.phase = await turn(state, state.phase);
    },
    goesOnWhilePaused: ({ phase, orders }) =>
      phase.kind === 'checkpoint' || (phase.kind === 'begin' && !!orders.sync),
    progress,
    snapshot,
    close,
    beside: stopWhenOutdated,
  });
}

/**
 * The loop. Each phase does one piece of work and names the next, so the session can park or continue
 * as new between any two activities. A step runs from `begin` round to `begin`.
 */
function turn(state: Session, phase: Phase): Promise<Phase> {
  switch (phase.kind) {
    // Once: freeze the settings, make the workspace, run setup, and see what verify says before any work.
    case 'open':
      return open(state, phase);
    case 'prepare':
      return prepare(state, phase);

    // 1. Take in what people sent, and check the stop rules and the budget.
    case 'begin':
      return beginStep(state);
    // 2. Compact, if the context is near its limit.
    case 'compact':
      return compact(state, phase);
    // 3. Call the model. 4. Recover quietly from what can be recovered, a bounded number of times.
    case 'model':
      return callModel(state, phase);
    // 5. Put each call through the permission pipeline, parking where a person must decide. 6. Run the tools.
    case 'tools':
      return useTools(state, phase);
    // 7. Append the results, and checkpoint the workspace if it changed.
    case 'checkpoint':
      return endStep(state, phase);
    // 8. No tool calls: run the completion checks, then finish or feed the failure back.
    case 'check':
      return check(state, phase);
  }
}
