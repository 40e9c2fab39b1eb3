// A new spec for work that has begun: `belay set`, and a message that names a model.

import { loadEnvironment } from '../../activities/session/environments.ts';
import type { Refrozen } from '../../activities/session/records.ts';
import { readSpec, saveSpec, type Spec } from '../../activities/session/spec.ts';
import { isVouchedFor } from '../../activities/store/vouched.ts';
import { UsageError } from '../../activities/system/errors.ts';
import {
  COMMAND_SETTINGS,
  SETTING_NAMES,
  type Configuration,
  type SettingChange,
  type SettingName,
} from '../../workflows/protocol/configuration.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';
import { flagOf } from '../../workflows/protocol/setting-changes.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import { notesOn, withModel } from './models.ts';
import type { Host } from './order.ts';

const CONFINED_SETUP =
  "This setup came by a bare signal, so it reaches only what the agent's commands may, and gets no registry tokens. `belay set --setup` gives it both.";

export async function refreeze(ref: SessionRef, wanted: Configuration, host: Host): Promise<Refrozen> {
  const { store, home } = host;
  const old = await readSpec(store, ref.spec);
  const isVouched = await isVouchedFor(store, ref, wanted);
  if (!isVouched) checkIsSandboxed(old, wanted);

  let spec = withSettings(old, wanted);
  const notes: string[] = [];
  if (wanted.model !== undefined) {
    // It is found by the variables of the shell that began the session.
    spec = await withModel(spec, wanted.model, { ...host, env: await loadEnvironment(home, spec) });
    notes.push(...spec.notes);
  } else if (wanted.effort !== undefined) {
    notes.push(...(await notesOn(spec.models.main, spec.settings)));
  }

  const isReleased = wanted.setup !== undefined && isVouched && old.laterSetup === 'confined';
  const changes = SETTING_NAMES.filter(
    (name) => valueOf(old, name) !== valueOf(spec, name) || (name === 'setup' && isReleased),
  ).map((name): SettingChange => ({ name, from: shown(old, name), to: shown(spec, name) }));
  if (changes.some(({ name }) => name === 'setup')) {
    spec.laterSetup = isVouched || !spec.settings.setup ? 'trusted' : 'confined';
    if (spec.laterSetup === 'confined') notes.push(CONFINED_SETUP);
  }
  return { profile: await saveSpec(store, spec), changes, notes };
}

/** Checks never ask. Where the sandbox cannot start, a signal would thus run a command that nobody has approved. */
function checkIsSandboxed({ sandbox }: Spec, wanted: Configuration): void {
  const name = COMMAND_SETTINGS.find((name) => wanted[name]?.trim());
  if (!name || sandbox !== 'unavailable') return;
  throw new UsageError(
    `This session has no sandbox, so a bare signal cannot give it a command. Use \`belay set ${flagOf(name)}\`, with the workers' store.`,
  );
}

function withSettings(spec: Spec, wanted: Configuration): Spec {
  const { settings, campaign } = spec;
  const command = (name: (typeof COMMAND_SETTINGS)[number]): string | undefined => {
    const text = wanted[name] ?? valueOf(spec, name);
    return text?.trim() ? text : undefined;
  };
  return {
    ...spec,
    // Only the workflow knows which mode the session is in, so it is the one to log this change.
    chosenMode: wanted.mode ?? spec.chosenMode,
    settings: {
      ...settings,
      verify: command('verify'),
      setup: command('setup'),
      effort: wanted.effort ?? settings.effort,
    },
    campaign: campaign && {
      ...campaign,
      verifyUnit: command('verifyUnit'),
      finalVerify: command('finalVerify'),
      parallel: wanted.parallel ?? campaign.parallel,
    },
  };
}

function valueOf({ settings, campaign }: Spec, name: SettingName): string | undefined {
  const values: Configuration = { ...settings, ...campaign };
  return values[name]?.toString() || undefined;
}

function shown(spec: Spec, name: SettingName): string | undefined {
  const value = valueOf(spec, name);
  return value && clip(value, TEXT_LIMITS.preview);
}
