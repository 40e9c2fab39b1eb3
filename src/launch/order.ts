import type { Credential } from '../../activities/model/types.ts';
import type { Store } from '../../activities/store/store.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { campaignOptions, type CampaignOptions } from '../../workflows/protocol/campaign.ts';
import type { SessionOptions } from '../../workflows/protocol/options.ts';
import type { SessionInput } from '../../workflows/protocol/session.ts';

/** A red run is repeated before any unit is blamed. */
const CAMPAIGN_DEFAULTS = { verifyRetries: 1 };

export interface Order {
  id: string;
  task: string;
  repo: string;
  options: SessionOptions;
  /** A command's own defaults, which any configuration beats. */
  defaults?: SessionOptions;
  campaign?: CampaignOptions;
}

export interface Host {
  env: Environment;
  home: Home;
  store: Store;
  /** Set by a worker, whose keys need not be in `env`. */
  credentials?: Credential[];
}

/** Sorts a workflow's flat input into an order. */
export function orderOf(
  id: string,
  type: 'session' | 'campaign',
  input: SessionInput & CampaignOptions,
  defaults?: SessionOptions,
): Order {
  const { task, repo, ...options } = input;
  if (type === 'session') return { id, task, repo, options, defaults };
  const part = (isCampaigns: boolean): object =>
    Object.fromEntries(
      Object.entries(options).filter(([name]) => name in campaignOptions.shape === isCampaigns),
    );
  return {
    id,
    task,
    repo,
    options: part(false),
    campaign: part(true),
    defaults: { ...CAMPAIGN_DEFAULTS, ...defaults },
  };
}
