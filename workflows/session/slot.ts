import { awaitAnswer, ownRequest } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { waitUninterrupted } from '../scheduling/waiting.ts';
import { end, isEvicted, isInterrupted } from '../state/control.ts';
import { type Session, files } from './state.ts';

// A campaign's unit that waits for a person gives up its slot, and holds only a checkpoint until it has another.

export function isBetweenSlots(state: Session): boolean {
  return state.vacancy !== undefined || isEvicted(state);
}

export async function changeSlots(state: Session): Promise<void> {
  if (state.vacancy === undefined) return leave(state);
  if (state.stopping !== undefined) return end(state, 'stopped', state.stopping);
  if (state.vacancy === 'waiting for a person') return awaitPerson(state);

  const slot = (): unknown => state.parent?.directive.slot;
  await waitUninterrupted(state, () => Boolean(slot()) || state.stopping !== undefined);
  await enter(state);
}

async function leave(state: Session): Promise<void> {
  const { at } = state;
  const input = { ...files(state), step: at.step };
  at.checkpoint = (await perform(state, 'checkpoint', 'checkpoint, to free the slot', input)).checkpoint;
  await perform(state, 'release', 'end the jobs', {});
  state.vacancy = 'waiting for a person';
}

async function awaitPerson(state: Session): Promise<void> {
  await awaitAnswer(state);
  if (!ownRequest(state) || isInterrupted(state)) state.vacancy = 'waiting for a slot';
}

async function enter(state: Session): Promise<void> {
  const slot = state.parent?.directive.slot;
  if (!slot) return;
  state.profile = { ...state.profile, ...slot };
  state.ref = { ...state.ref, spec: slot.spec };
  const outcome = await perform(state, 'prepare', 'move into a slot', { from: files(state) });
  if (outcome.kind === 'declined') return end(state, 'failed', outcome.reason);
  if (state.profile.setup) await perform(state, 'setup', `setup: ${state.profile.setup}`, files(state));
  delete state.vacancy;
}
