import type { InputOf, OutcomeOf, Work } from '../../session/work.ts';
import { fingerprint, readResult, storeResult } from '../../store/transcript/results.ts';
import { policyOf } from '../policy.ts';
import { rebuildIfMissing } from '../rebuild.ts';
import { hookKey, logged, nameOf, runHook, warnOfFailure } from './run.ts';

/** Runs the Stop hooks in order, until one sends the work back. */
export async function stopHooks(work: Work, input: InputOf<'stopHooks'>): OutcomeOf<'stopHooks'> {
  await rebuildIfMissing(work, input);
  const policy = await policyOf(work, input.mode, input.grants);
  const { text: answer } = await readResult(work.store, input.answer);
  const payload = { stop_hook_active: input.blockedBefore, last_assistant_message: answer };

  for (const [position, hook] of work.spec.settings.hooks.Stop.flatMap(({ hooks }) => hooks).entries()) {
    const shown = { call: hookKey(work, 'Stop', position), check: 'hook', command: nameOf(hook) } as const;
    work.log.add({ type: 'check-started', ...shown }, `started-${position}`);
    const run = await runHook(work, hook, { event: 'Stop', position, policy, payload });
    const { kind, who, how, text } = run;
    work.log.add(
      { type: 'check-ended', ...shown, passed: kind === 'passed', text: logged(text) },
      `ended-${position}`,
    );

    if (work.signal.aborted) return { kind: 'halted' };
    if (kind === 'failed') warnOfFailure(work, run);
    if (kind === 'blocks' || kind === 'unfinished') {
      const { stored } = await storeResult(work, { text: text || '(It gave no reason.)' });
      const reason = `${who} ${kind === 'blocks' ? 'sends the work back' : how}.`;
      return { kind: 'blocked', reason, stored, fingerprint: fingerprint(text) };
    }
  }
  return { kind: 'passed' };
}
