import { readSpec } from '../../activities/session/spec.ts';
import type { Store } from '../../activities/store/store.ts';
import { vouchFor } from '../../activities/store/vouched.ts';
import { BelayError, UsageError } from '../../activities/system/errors.ts';
import {
  COMMAND_SETTINGS,
  configurationProblem,
  type Configuration,
} from '../../workflows/protocol/configuration.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Context } from './context.ts';
import { deliver, validate } from './deliver.ts';
import { inspect } from './inspect.ts';
import { prepareSwitch } from './start.ts';
import { waitFor } from './watch.ts';

const PATIENCE_MS = 5000;

/** The values in force, whole. The record has only the start of a long command. */
export async function currentSettings(store: Store, { ref, status }: SessionRecord): Promise<Configuration> {
  if (!ref.spec) throw new BelayError(`${ref.id} never got under way, so it has no settings.`);
  const { settings, campaign } = await readSpec(store, ref.spec);
  const { verify, setup, model, effort } = settings;
  const { verifyUnit, finalVerify, parallel } = campaign ?? {};
  return { verify, verifyUnit, finalVerify, setup, model, effort, mode: status.mode, parallel };
}

export async function configure(
  context: Context,
  id: string,
  wanted: Configuration,
): Promise<'accepted' | 'queued'> {
  await validate('configure', wanted);
  const { record, open } = await inspect(context, id);
  // The workflow checks too, but a signal that it would refuse must not wake an ended session.
  const problem = configurationProblem(record.profile, wanted);
  if (problem) throw new UsageError(`The settings of ${id} were not changed: ${problem}.`);
  if (wanted.model !== undefined) await prepareSwitch(context, record, wanted.model, 'send');
  await vouchFor(context.store, record.ref, wanted);
  const outcome = await deliver(context, id, 'configure', wanted, PATIENCE_MS);

  // It was woken only to take the settings in, and the caller should not find it running.
  if (!open && COMMAND_SETTINGS.every((name) => wanted[name] === undefined))
    await waitFor(context, id, (view) => !view.open, { timeoutMs: PATIENCE_MS });
  return outcome;
}
