import { activityInfo, getClient } from '@temporalio/activity';
import * as z from 'zod';
import type { Activities, Declined } from '../../workflows/protocol/activities.ts';
import { campaignOptions, type CampaignOptions } from '../../workflows/protocol/campaign.ts';
import type { Configuration, SettingChange } from '../../workflows/protocol/configuration.ts';
import {
  sessionInput,
  type Profile,
  type SessionInput,
  type SessionRef,
} from '../../workflows/protocol/session.ts';
import { SEARCH_ATTRIBUTES, TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import { saveReport } from '../store/sessions.ts';
import type { Store } from '../store/store.ts';
import { hasCode, UsageError } from '../system/errors.ts';

export type Freeze = (
  id: string,
  type: 'session' | 'campaign',
  input: SessionInput & CampaignOptions,
  store: Store,
) => Promise<Profile>;

export interface Refrozen {
  profile: Profile;
  changes: SettingChange[];
  notes: string[];
}

export type Refreeze = (session: SessionRef, wanted: Configuration) => Promise<Refrozen>;

/** INVALID_ARGUMENT, PERMISSION_DENIED and UNIMPLEMENTED. */
const GRPC_REFUSALS = ['3', '7', '12'];

type RecordActivities = Pick<Activities, 'open' | 'reconfigure' | 'publish'>;

/** The activities that write a session's spec and its records. They need no key, since doing them twice changes nothing. */
export function recordActivities(store: Store, freeze: Freeze, refreeze: Refreeze): RecordActivities {
  let searchable: boolean | undefined;
  return {
    async open({ id, type, input }) {
      const parsed = (
        type === 'campaign' ? sessionInput.extend(campaignOptions.shape) : sessionInput
      ).safeParse(input);
      if (!parsed.success) {
        return declined(
          `The input should look like {"task": "…", "repo": "/abs/path"}.\n${z.prettifyError(parsed.error)}`,
        );
      }
      return freeze(id, type, parsed.data, store).then(
        (profile) => ({ kind: 'opened' as const, profile }),
        declineMisuse,
      );
    },

    reconfigure: ({ of, wanted }) =>
      refreeze(of, wanted).then((frozen) => ({ kind: 'changed' as const, ...frozen }), declineMisuse),

    async publish(report) {
      await saveReport(store, report);
      searchable ??= await hasSearchAttributes();
      return { searchable: searchable ?? false };
    },
  };
}

function declined(reason: string): Declined {
  return { kind: 'declined', reason: clip(reason, TEXT_LIMITS.detail) };
}

function declineMisuse(error: unknown): Declined {
  if (error instanceof UsageError) return declined(error.message);
  throw error;
}

/** Setting an attribute that the cluster lacks would wedge the workflow. A query that names one is refused instead. */
function hasSearchAttributes(): Promise<boolean | undefined> {
  const { state, repo, root, cost } = SEARCH_ATTRIBUTES;
  const query = `${state} = 'none' AND ${repo} = 'none' AND ${root} = 'none' AND ${cost} < 0.5`;
  const counted = getClient().workflowService.countWorkflowExecutions({
    namespace: activityInfo().namespace,
    query,
  });
  return counted.then(
    () => true,
    // An outage says nothing either way.
    (error: unknown) => (hasCode(error, ...GRPC_REFUSALS) ? false : undefined),
  );
}
