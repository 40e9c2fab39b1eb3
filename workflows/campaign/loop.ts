import { superviseUntil } from '../children/children.ts';
import { drive, isContinued, type Continued } from '../driver/drive.ts';
import type { CampaignOptions } from '../protocol/campaign.ts';
import type { Launch, SessionInput } from '../protocol/session.ts';
import type { Status } from '../protocol/status.ts';
import { awaitRoom, hasRoom } from '../requests/budget.ts';
import { end, isPaused } from '../state/control.ts';
import { closeOrder, refused } from '../state/receipts.ts';
import { takeChoice } from './choices.ts';
import { runScripts } from './scripts.ts';
import { landUnits } from './landing.ts';
import { close, open, takeAdvice } from './lifecycle.ts';
import { askAboutParked, reviewCanary } from './reviews.ts';
import { advance, relist, sync, takeIn } from './stages.ts';
import { hasChoice, newCampaign, progress, snapshot, unitsIn, type Campaign } from './state.ts';
import { collect, dispatch, hasNews, nextUnit } from './units.ts';

/** One task, fanned out over many units, each a child session. The landing queue and the scripts run beside this loop. */
export function campaign(
  input: (SessionInput & CampaignOptions) | Launch | Continued<Campaign>,
): Promise<Status> {
  const state = isContinued<Campaign>(input) ? input.state : newCampaign(input);
  return drive(state, {
    turn,
    goesOnWhilePaused: (state) => !!state.orders.sync || hasChoice(state),
    progress,
    snapshot,
    close,
    beside: (state) => Promise.race([landUnits(state), runScripts(state)]),
  });
}

async function turn(state: Campaign): Promise<void> {
  const { course, orders, opening } = state;
  if (state.stopping !== undefined) return end(state, 'stopped', state.stopping);
  if (opening?.step === 'open' || opening?.step === 'unshelve') return open(state, opening);
  if (hasChoice(state)) return takeChoice(state);
  if (isPaused(state)) return closeOrder(state, 'sync', refused('the campaign is paused; resume it first'));
  delete state.lastEnding;
  if (opening) return open(state, opening);
  if (orders.messages.length > 0) return takeAdvice(state);

  // Keep the slots busy.
  const changed = hasNews(state);
  collect(state);
  if (await dispatch(state)) return;
  if (unitsIn(state, 'running', 'landing').length > 0) return superviseUntil(state, changed);

  // Nothing is under way.
  if (course.relist) return relist(state);
  const isMerging = course.units.some(({ assignment }) => assignment.kind === 'sync');
  if (orders.intake && !isMerging) return takeIn(state, orders.intake);
  if (orders.sync && !isMerging) return sync(state, orders.sync);
  if (nextUnit(state)) return hasRoom(state) ? undefined : awaitRoom(state, () => hasChoice(state));
  if (course.canary && course.stage === 'units' && course.landed > 0)
    return reviewCanary(state, course.canary);
  if (unitsIn(state, 'parked').length > 0) return askAboutParked(state);
  return advance(state);
}
