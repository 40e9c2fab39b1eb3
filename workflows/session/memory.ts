import { ParentClosePolicy, sleep, startChild, TemporalFailure } from '@temporalio/workflow';
import { VERSION } from '../protocol/version.ts';
import { allowance } from '../requests/budget.ts';
import { activity, type Input } from '../scheduling/perform.ts';
import { files, type Session } from './state.ts';

const TRIES = 3;
const PAUSE = '2m';

/** Draws facts from a finished session, and returns their ids. Nothing waits for it. */
export async function memory(input: Input<'extractMemory'> & { version: number }): Promise<string[]> {
  for (let tries = 1; ; tries++) {
    const outcome = await activity('extractMemory', 'draw facts from the session', input);
    if (outcome.kind === 'learned') return outcome.facts;
    if (outcome.kind !== 'fault' || tries === TRIES) return [];
    await sleep(PAUSE);
  }
}

/** Starts `memory` for a root session that is done. It is abandoned, so that the session can end before it. */
export async function startMemory(state: Session): Promise<void> {
  const { ref, at, profile, ending } = state;
  if (ending?.state !== 'done' || profile.kind !== 'root' || at.head === undefined) return;
  // It was woken, and has ended again without a new step.
  if (state.lastEnding) return;
  const key = `${ref.uuid}-${at.step}-memory`;
  try {
    await startChild(memory, {
      workflowId: `${ref.id}/memory/${at.step}`,
      args: [
        {
          version: VERSION,
          session: ref,
          key,
          head: at.head,
          files: files(state),
          allowance: allowance(state),
        },
      ],
      parentClosePolicy: ParentClosePolicy.ABANDON,
    });
  } catch (error) {
    if (!(error instanceof TemporalFailure)) throw error;
  }
}
