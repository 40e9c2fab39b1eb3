import type { ToolOutcome } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip, clipMiddle, oneLine } from '../../workflows/protocol/text.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import type { InputOf, Work } from '../session/work.ts';
import { ifDamaged } from '../store/store.ts';
import { callsIn } from '../store/transcript/chain.ts';
import { storeDetail } from '../store/transcript/results.ts';
import { maskSecrets } from '../system/secrets.ts';
import { joinEarlyCall } from './early-calls.ts';
import { describeCall } from './index.ts';
import { makeCall, saveResult } from './make-call.ts';
import type { NeedsApproval } from './pipeline.ts';

/** How much of a result, and of a diff, the log shows. */
const LOGGED_CHARACTERS = 4000;
const LOGGED_DIFF_CHARACTERS = 20_000;
const RULES_REMEMBERED = 20;

/** One tool call. Its input comes from the transcript, so history holds none of it, whatever its size. */
export async function runTool(work: Work, input: InputOf<'runTool'>): Promise<ToolOutcome> {
  const { spec, key, log } = work;
  const reply = await work.transcripts.entry(input.head).catch(ifDamaged);
  const call = reply?.kind === 'reply' ? callsIn(reply.content)[input.call] : undefined;
  // The next model call finds the damage too, and opens a request to recover from it.
  if (!call) return saveResult(work, { text: 'Not run: this call is damaged in the store.', isError: true });

  const logged = (text: string, limit: number): string =>
    clipMiddle(maskSecrets(text, work.secrets()), limit, () => '…');
  const whole = logged(describeCall(spec, call).summary, LOGGED_CHARACTERS);
  const summary = oneLine(whole, TEXT_LIMITS.summary);
  const shown = {
    call: key,
    step: input.step,
    tool: call.name,
    summary,
    whole: whole === summary ? undefined : whole,
  };
  const onStart = (): void => log.add({ type: 'tool-started', ...shown });
  const made =
    (await joinEarlyCall(work, input, onStart)) ??
    (await makeCall(work, call, input, onStart, await rebuildIfMissing(work, input)));
  if ('held' in made) return requestApproval(work, summary, made);

  const { text, reason, diff } = made.ending;
  log.add({
    type: 'tool-ended',
    ...shown,
    text: logged(text, LOGGED_CHARACTERS),
    isError: made.outcome.isError,
    reason,
    diff: diff && logged(diff, LOGGED_DIFF_CHARACTERS),
  });
  return made.outcome;
}

async function requestApproval(
  work: Work,
  summary: string,
  { held, detail, shown }: NeedsApproval,
): Promise<ToolOutcome> {
  const reason = clip(held.reason, TEXT_LIMITS.preview);
  const offers = { remember: held.remember.slice(0, RULES_REMEMBERED), offersAllEdits: held.offersAllEdits };
  return {
    kind: 'ask',
    shown,
    request: { kind: 'tool', summary, reason, ...offers, ...(await storeDetail(work, detail)) },
  };
}
