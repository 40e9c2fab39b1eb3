import type { Keyed } from '../../workflows/protocol/activities.ts';
import type { Work } from '../session/work.ts';

type Perform<Input, Outcome> = (work: Work, input: Input) => Promise<Outcome>;

/** For an activity that needs the session's workspace, which may be on one host of several, or made from a URL. */
export function inWorkspace<Input extends Keyed, Outcome extends object>(
  perform: Perform<Input, Outcome>,
): Perform<Input, Outcome> {
  return async (work, input) => {
    if (!work.store.shared && !work.spec.workspace.repo.origin) return perform(work, input);
    return (await import('./hosts/run-on-host.ts')).runOnHost(work, input, perform);
  };
}
