import type { Activities } from '../../workflows/protocol/activities.ts';
import { succeedsWithin } from '../system/patience.ts';

/** How long a call waits for it, which spares one that finishes a trip through Temporal. */
const PATIENCE_MS = 250;

/**
 * Has a step's last call begin the checkpoint, under the key that the workflow asks for next. The call's own outcome is
 * recorded by then, and a checkpoint that fails is tried again by its own activity.
 */
export function thenCheckpoint(
  runTool: Activities['runTool'],
  checkpoint: Activities['checkpoint'],
): Activities['runTool'] {
  return async (input) => {
    const outcome = await runTool(input);
    const { checkpointKey: key, session, base, step } = input;
    if (!key || outcome.kind !== 'result' || outcome.effect) return outcome;
    const taking = checkpoint({ session, key, base, checkpoint: input.checkpoint, step });
    return { ...outcome, isCheckpointed: await succeedsWithin(taking, PATIENCE_MS) };
  };
}
