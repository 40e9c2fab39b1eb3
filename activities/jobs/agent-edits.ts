import type { ToolOutcome } from '../../workflows/protocol/activities.ts';
import type { InputOf, Work } from '../session/work.ts';
import { isIntact } from '../workspace/create.ts';
import { operations } from './runner.ts';

type RunTool = (work: Work, input: InputOf<'runTool'>) => Promise<ToolOutcome>;

/** In the user's checkout, logs what each call changes, so that an undo takes back nothing else. */
export function loggingEdits(runTool: RunTool): RunTool {
  return async (work, input) => {
    const { workspace } = work.spec;
    if (!workspace.inPlace || input.readOnly || !(await isIntact(workspace, input.checkpoint)))
      return runTool(work, input);
    // The user may edit while a call waits for approval, so the attempt after that takes a new look.
    const operate = operations(work, input.approved);
    const before = await operate('peekTree', workspace, input.checkpoint);
    const outcome = await runTool(work, input);
    if (outcome.kind === 'result') await operate('logAgentEdits', workspace, before);
    return outcome;
  };
}
