import type { Files } from '../../workflows/protocol/activities.ts';
import type { CampaignProfile } from '../../workflows/protocol/campaign.ts';
import { CHANNELS } from '../../workflows/protocol/notice.ts';
import { durationMs, type Mode, type PullOptions } from '../../workflows/protocol/options.ts';
import type { Profile, SessionRecord } from '../../workflows/protocol/session.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import { VERSION } from '../../workflows/protocol/version.ts';
import type { Model } from '../model/types.ts';
import { DamagedEntry, getJson, putJson, type Store } from '../store/store.ts';
import type { GivenInstructions } from '../store/transcript/chain.ts';
import { BelayError } from '../system/errors.ts';
import { branchName } from '../workspace/names.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Role } from './roles.ts';
import type { Settings } from './settings/index.ts';
import { migrateSpec } from './spec-migrations.ts';

/** All that is fixed when a session starts. The workflow holds only its hash. */
export interface Spec {
  version: number;
  kind: Profile['kind'];
  task: string;
  settings: Settings;
  /** With the paths of the machine that froze it. Work gets the spec with those of its own. */
  workspace: Workspace;
  /** The uuids of the sessions that this one is a fork of, the first of them first. */
  sources?: string[];
  /** The last of those. Version 1 did not record it. */
  forkedFrom?: Profile['forkedFrom'];
  models: { main: Model; small: Model; plan?: Model; fallback?: Model; escalate?: Model };
  /** The base URLs that had a key when the session began. No request goes to one of them without. */
  keyedUrls: string[];
  /** `unavailable`: it was wanted, but cannot start on the host where the session began. */
  sandbox: 'on' | 'off' | 'unavailable';
  /** Set once the setup has been changed. One that nobody has vouched for is confined like the agent's commands. */
  laterSetup?: 'trusted' | 'confined';
  /** The last mode that a person has switched to. `settings.mode` stays the one that the session began in. */
  chosenMode?: Mode;
  /** The names of the package managers that the repository uses. */
  toolchains?: string[];
  /** Paths in the checkout that are copied in, besides those of `workspace.copy`. */
  carried?: string[];
  /** Names the file, on that host, with the environment that commands get. */
  environment: string;
  userHome: string;
  /** The user's own instructions for all repositories, as they were when the session began. */
  userInstructions?: Instructions;
  /** The roles that `delegate` offers, and the one that this session plays if it is a subagent. */
  roles: Role[];
  role?: Role;
  /** How many subagents deep the session is. */
  depth: number;
  /** The files that a child starts from. */
  from?: Files;
  /** What the user is told as the session starts. */
  notes: string[];
  historyLimit: number;
  /** How often long work tells Temporal that it is alive, where that is not every second. */
  heartbeatMs?: number;
  campaign?: CampaignSpec;
  /** For a unit: its name in its campaign. */
  unit?: string;
  /** What commands get on top of the environment, such as a unit's slot. */
  variables?: Record<string, string>;
  /** How many of its campaign's messages a unit has been given. */
  adviceHeard?: number;
  /** For a unit: how its work is checked when it lands. */
  landing?: {
    verify?: string;
    finalVerify?: string;
    /** Verify takes so little time that the unit may run it. */
    isQuick: boolean;
    /** Its guard has to run verify, and count the tests. */
    recount?: boolean;
    /** A commit that the unit merges in, whose changes are not the unit's. */
    upstream?: string;
  };
}

/** Instruction files, as the model gets them. */
export interface Instructions {
  sections: string[];
  /** What was left out or cut short. */
  warnings: string[];
  /** With all that was given before them. */
  given: GivenInstructions;
}

/** What a campaign's spec holds beyond a session's. */
export interface CampaignSpec extends Omit<CampaignProfile, 'before' | 'after' | 'escalate'> {
  each?: string[];
  eachFrom?: string;
  verifyUnit?: string;
  before?: string;
  after?: string;
}

export function pathsToCopy({ settings, carried = [] }: Spec): { copy: string[] } {
  return { copy: [...settings.workspace.copy, ...carried] };
}

export function campaignOf({ campaign }: Spec): CampaignSpec {
  if (!campaign) throw new BelayError('This session is not a campaign.');
  return campaign;
}

export async function readSpec(store: Store, hash: string): Promise<Spec> {
  try {
    return migrateSpec(await getJson(store, hash));
  } catch (error) {
    // A spec is the first thing that one machine reads of another's.
    if (error instanceof DamagedEntry)
      error.message += ' On a cluster, check that commands and workers have the same BELAY_STORE_URL.';
    throw error;
  }
}

/** Stores the spec, and returns what the workflow needs to know of it. */
export async function saveSpec(store: Store, spec: Spec): Promise<Profile> {
  const { settings, workspace, models, campaign } = spec;
  const brief = (command?: string): string | undefined =>
    command ? clip(command, TEXT_LIMITS.summary) : undefined;
  return {
    spec: await putJson(store, withoutSecrets(spec)),
    kind: spec.kind,
    // A unit's subagents and auditors have copies of its spec.
    unit: spec.kind === 'unit' ? spec.unit : undefined,
    forkedFrom: spec.kind === 'root' ? spec.forkedFrom : undefined,
    task: clip(spec.task, TEXT_LIMITS.task),
    repo: workspace.repo.origin ?? workspace.repo.root,
    branch: branchName(workspace.id),
    workspace: workspace.root,
    model: models.main.name,
    fallbackModel: models.fallback?.name,
    priced: models.main.prices !== undefined,
    mode: settings.mode,
    chosenMode: spec.kind === 'root' ? spec.chosenMode : undefined,
    budget: spec.kind === 'subagent' ? {} : settings.budget,
    setup: brief(settings.setup) ?? (spec.toolchains?.length ? 'the dependencies' : undefined),
    verify: brief(settings.verify),
    verifyRetries: settings.verifyRetries,
    guard: settings.guard,
    exitOnRequest: settings.exitOnRequest || undefined,
    judge: settings.judge !== undefined,
    review: settings.review,
    stopHooks: settings.hooks.Stop.length > 0,
    notify: CHANNELS.filter((channel) => settings.notify[channel]),
    pr: spec.kind === 'root' && settings.pr ? pullOptionsOf(settings, !!campaign) : undefined,
    approvalTimeoutMs:
      settings.approvalTimeout === undefined ? undefined : durationMs(settings.approvalTimeout),
    placed: store.shared || undefined,
    historyLimit: spec.historyLimit,
    heartbeatMs: spec.heartbeatMs,
    campaign: campaign && {
      list: campaign.list,
      parallel: campaign.parallel,
      canary: campaign.canary,
      maxUsdPerUnit: campaign.maxUsdPerUnit,
      before: campaign.before !== undefined,
      after: campaign.after !== undefined,
      script: brief(campaign.script),
      sweep: campaign.sweep,
      escalate: models.escalate?.name,
      finalVerify: brief(campaign.finalVerify),
    },
  };
}

export function pullOptionsOf({ draft, remote, base, split }: Settings, isCampaign: boolean): PullOptions {
  return { draft, remote, base, split: isCampaign ? split : undefined };
}

/** An MCP server's definition and a model's headers may hold secrets, so neither is stored. */
function withoutSecrets(spec: Spec): Spec {
  const mcpServers = Object.fromEntries(Object.keys(spec.settings.mcpServers).map((name) => [name, {}]));
  return {
    ...spec,
    settings: { ...spec.settings, mcpServers, models: withoutHeaders(spec.settings.models) },
  };
}

/** An entry that had headers keeps an empty set of them. */
export function withoutHeaders(models: Settings['models']): Settings['models'] {
  return Object.fromEntries(
    Object.entries(models).map(([name, entry]) => [name, entry.headers ? { ...entry, headers: {} } : entry]),
  );
}

/** The profile of a stored session as this version would make it, with whatever its record's version lacked. */
export async function currentProfile(
  store: Store,
  { version, ref, profile }: SessionRecord,
): Promise<Profile> {
  return version === VERSION ? profile : saveSpec(store, await readSpec(store, ref.spec));
}
