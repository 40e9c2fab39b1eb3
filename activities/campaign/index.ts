import type { CampaignActivities } from '../../workflows/protocol/campaign.ts';
import type { Once } from '../work/once.ts';
import { advise, briefUnit, moveUnit } from './brief.ts';
import { listUnits, mergeBase, readProposal, relist, shelve, unshelve } from './course.ts';
import { finalVerify, land, mergeUnits } from './landing.ts';

export function campaignActivities(once: Once): CampaignActivities {
  return {
    listUnits: once.activity(listUnits),
    readProposal: once.activity(readProposal),
    advise: once.activity(advise),
    briefUnit: once.activity(briefUnit),
    moveUnit: once.activity(moveUnit),
    mergeUnits: once.activity(mergeUnits),
    land: once.activity(land),
    finalVerify: once.activity(finalVerify),
    mergeBase: once.activity(mergeBase),
    relist: once.activity(relist),
    shelve: once.activity(shelve),
    unshelve: once.activity(unshelve),
  };
}
