import { configuration, type SettingName } from '../protocol/configuration.ts';
import type { Profile } from '../protocol/session.ts';
import { withdraw } from '../requests/requests.ts';
import { activity } from '../scheduling/perform.ts';
import { emit, note, type Control } from '../state/control.ts';
import { ACCEPTED, closeOrder, refused } from '../state/receipts.ts';

/**
 * Carries out the order to change settings, and returns those that now differ. The driver gives a machine a turn for
 * this even while it is parked, backing off or paused, so a turn that finds the order must do this and nothing else.
 */
export async function applyConfiguration(control: Control): Promise<SettingName[]> {
  const order = control.orders.configure;
  if (!order) return [];
  const wanted = configuration.strip().parse(order);
  const outcome = await activity('reconfigure', 'change the settings', { of: control.ref, wanted });
  // A message has named another model meanwhile. The next turn does both.
  if (control.orders.configure !== order) return [];
  if (outcome.kind === 'declined') {
    closeOrder(control, 'configure', refused(outcome.reason));
    // A change of mode was accepted as it came, and must not fall with the settings that it was joined to.
    const { mode, by } = order;
    if (mode && Object.keys(wanted).length > 1) control.orders.configure = { mode, by };
    return [];
  }

  const { profile, changes, notes } = outcome;
  useProfile(control, profile);
  if (changes.length > 0) emit(control, { type: 'configured', changes, by: order.by });
  for (const text of notes) note(control, text);
  closeOrder(control, 'configure', ACCEPTED);

  const changed = changes.map(({ name }) => name);
  if (changed.includes('model')) delete control.backoff;
  if (changed.some((name) => name !== 'parallel')) liftBlocker(control);
  return changed;
}

function useProfile(control: Control, profile: Profile): void {
  // A model with no price brings a limit of steps, which counts from here.
  if (profile.budget.steps !== undefined && control.budget.steps === undefined) {
    control.budget.steps = control.spending.shared.steps + profile.budget.steps;
  }
  control.profile = profile;
  control.ref = { ...control.ref, spec: profile.spec };
}

/** What was stuck or failing may work now, so it is tried again. An answer that a person has given stands. */
function liftBlocker(control: Control): void {
  if (!control.blocker || control.asked?.answer) return;
  withdraw(control);
  delete control.blocker;
}
