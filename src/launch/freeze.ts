import { randomBytes } from 'node:crypto';
import { homedir } from 'node:os';
import { saveDefinitions, usableServers } from '../../activities/extensions/mcp/definitions.ts';
import { isGitUrl } from '../../activities/hosts/url.ts';
import { resolveModel } from '../../activities/model/catalog.ts';
import { credentialsFrom } from '../../activities/model/credentials.ts';
import { ENDPOINTS } from '../../activities/model/endpoints.ts';
import type { Model } from '../../activities/model/types.ts';
import { checkSandbox } from '../../activities/sandbox/check.ts';
import type { Settings } from '../../activities/settings.ts';
import { saveEnvironment } from '../../activities/site/environments.ts';
import { type Spec, readSpec, saveSpec } from '../../activities/spec.ts';
import type { Store } from '../../activities/store/store.ts';
import { splitEnvironment } from '../../activities/support/environment.ts';
import { UsageError } from '../../activities/support/errors.ts';
import type { Environment, Home } from '../../activities/support/home.ts';
import { checkBranchIsFree } from '../../activities/workspace/branch.ts';
import { type Repo, inspectRepo, locateRepo } from '../../activities/workspace/repo.ts';
import { type Workspace, workspaceFor } from '../../activities/workspace/workspace.ts';
import { type SessionOptions, withImpliedMode } from '../../workflows/protocol/options.ts';
import { type CampaignOptions, campaignOptions } from '../../workflows/protocol/campaign.ts';
import type { Profile, SessionInput, SessionRecord } from '../../workflows/protocol/session.ts';
import { loadSettings } from '../config/load.ts';
import { configuredCluster } from '../engine/target.ts';
import { CAMPAIGN_DEFAULTS, asCampaign } from './campaign.ts';
import { loadRoles } from './roles.ts';

const MAX_TASK_CHARACTERS = 2_000_000;
/** Dollars cannot limit a model with no known price. */
const UNPRICED_STEPS = 200;
/** Replaying this many events takes a fraction of a second, which keeps recovery from a crash quick. */
const HISTORY_LIMIT = 2000;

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
  /** The keys are with a worker, so `env` need not have one. */
  keyless?: boolean;
}

export interface Frozen {
  profile: Profile;
  /** These also reach the session's log, as it starts. */
  notes: string[];
  /** Values to mask in output. They are never stored. */
  secrets: string[];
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

/** Settles all that a session depends on, or refuses with a `UsageError`. It starts nothing. */
export async function freeze(order: Order, host: Host): Promise<Frozen> {
  const { env, home, store } = host;
  const session = await draftSpec(order, host);
  const draft = order.campaign ? await asCampaign(session, order.campaign, host) : session;
  if (!host.keyless && !configuredCluster(env)) requireKeys(draft, env);
  await checkIdIsFree(home, draft, order.id);
  const { passed, secrets } = splitEnvironment(env, draft.settings.passEnv);
  const spec = { ...draft, environment: await saveEnvironment(home, passed) };
  secrets.push(...(await saveDefinitions(home, spec, env)));
  const profile = await saveSpec(store, spec);
  return { profile, notes: draft.notes, secrets };
}

/** A fork has its source's settings, and a workspace and a branch of its own. */
export async function freezeFork(source: SessionRecord, id: string, { home, store }: Host): Promise<Profile> {
  const spec = await readSpec(store, source.ref.spec);
  if (spec.kind !== 'root')
    throw new UsageError(`${source.ref.id} is part of another session, so it cannot be forked.`);
  const { repo } = spec.workspace;
  await checkIdIsFree(home, spec, id);
  const settings = { ...spec.settings, inPlace: false };
  const sources = [...(spec.sources ?? []), source.ref.uuid];
  return saveSpec(store, {
    ...spec,
    settings,
    sources,
    workspace: newWorkspace(home, repo, id, false),
    notes: [],
  });
}

/** The spec that `order` would get. Nothing is stored, and it has no environment yet. */
export async function draftSpec(order: Order, { env, home }: Pick<Host, 'env' | 'home'>): Promise<Spec> {
  const { id, task, options } = order;
  checkTask(task);
  const origin = isGitUrl(order.repo) ? order.repo : undefined;
  if (origin && (options.inPlace || options.dirty)) {
    throw new UsageError('--in-place and --dirty need a checkout, and --repo is a URL. Leave them out.');
  }
  const folder = await checkoutOf(home, order.repo);
  const [{ root }, sandbox] = await Promise.all([locateRepo(folder), checkSandbox(env)]);
  const loaded = await loadSettings({
    home,
    repoRoot: root,
    options: order.campaign ? options : withImpliedMode(options),
    env,
    defaults: order.defaults,
    sandboxAvailable: sandbox.ok,
  });
  const servers = usableServers(loaded.settings.mcpServers, env);
  const settings = { ...loaded.settings, mcpServers: servers.usable };
  const userHome = env.HOME || homedir();
  const model = (name: string): Model => resolveModel(name, settings.models, env);
  const [repo, roles] = await Promise.all([
    inspectRepo(folder, settings),
    loadRoles([root, userHome], settings, model),
  ]);
  const main = model(settings.model);
  const withheld = withheldSecrets(env, settings.passEnv);
  const needsStepLimit = !main.prices && settings.budget.steps === undefined;

  return {
    version: 1,
    kind: 'root',
    task,
    settings: needsStepLimit
      ? { ...settings, budget: { ...settings.budget, steps: UNPRICED_STEPS } }
      : settings,
    // The filters are those of this machine's git, which the host of a mirror need not have.
    workspace: newWorkspace(
      home,
      origin ? { ...repo, origin, filters: [] } : repo,
      id,
      settings.inPlace && !origin,
    ),
    models: {
      main,
      small: smallModel(settings, main, model),
      plan: settings.planModel ? model(settings.planModel) : undefined,
    },
    sandbox: !settings.sandbox.enabled ? 'off' : sandbox.ok ? 'on' : 'unavailable',
    environment: '',
    userHome,
    roles: roles.roles,
    depth: 0,
    notes: [
      ...loaded.notes,
      ...servers.notes,
      ...repo.notes,
      ...roles.notes,
      settings.sandbox.enabled &&
        !sandbox.ok &&
        `${sandbox.problem} ${sandbox.mend}\nUntil then, each command asks first.`,
      needsStepLimit &&
        `The price of ${main.name} is not known, so the budget is ${UNPRICED_STEPS} steps. Give it prices under "models" in the config, or pass --max-steps.`,
      withheld.length > 0 &&
        `Kept from commands as secrets: ${withheld.join(', ')}. "passEnv" in the config lets one through.`,
    ].filter((note) => note !== false),
    historyLimit: Number(env.BELAY_HISTORY_LIMIT) || HISTORY_LIMIT,
  };
}

/** Belay's own keys never reach a command, so naming them at every start would tell nobody anything. */
function withheldSecrets(env: Environment, passEnv: string[]): string[] {
  const never = splitEnvironment(env, Object.keys(env)).withheld;
  return splitEnvironment(env, passEnv).withheld.filter((name) => !never.includes(name));
}

/** The folder that `--repo` stands for. For a URL, that is this home's mirror, brought up to date. */
export async function checkoutOf(home: Home, repo: string): Promise<string> {
  if (!isGitUrl(repo)) return repo;
  const { openMirror, refreshMirror } = await import('../../activities/hosts/mirror.ts');
  const mirror = await openMirror(home, repo);
  await refreshMirror(mirror);
  return mirror.root;
}

async function checkIdIsFree(home: Home, { workspace }: Spec, id: string): Promise<void> {
  const { origin } = workspace.repo;
  if (!origin) return checkBranchIsFree(workspace.repo, id);
  const { checkRemoteBranchIsFree, openMirror } = await import('../../activities/hosts/mirror.ts');
  await checkRemoteBranchIsFree(await openMirror(home, origin), id);
}

function newWorkspace(home: Home, repo: Repo, id: string, inPlace: boolean): Workspace {
  return workspaceFor(home, repo, id, randomBytes(3).toString('hex'), inPlace);
}

/** Someone who has chosen another provider should not need a second one's key for a model they never named. */
function smallModel(settings: Settings, main: Model, model: (name: string) => Model): Model {
  const small = model(settings.smallModel);
  return small.baseUrl === main.baseUrl || settings.smallModel in settings.models ? small : main;
}

function checkTask(task: string): void {
  if (!task.trim()) throw new UsageError('The task is empty. Say what Belay should do.');
  if (task.length > MAX_TASK_CHARACTERS) {
    throw new UsageError(
      `The task has ${task.length} characters, and the limit is ${MAX_TASK_CHARACTERS}. Put the material in a file in the repository, and name that in the task.`,
    );
  }
}

function requireKeys({ models }: Spec, env: Environment): void {
  const { provider, baseUrl } = models.main;
  const { url, keyVariable, urlVariable } = ENDPOINTS[provider];
  const keys = credentialsFrom(env);
  if (keys.some((key) => key.baseUrl === baseUrl)) return;
  // A server named in the configuration, such as a local one, may need no key.
  if (baseUrl !== url && (provider === 'openai' || !env[urlVariable])) return;
  throw new UsageError(
    `There is no API key. Set ${keyVariable} and try again, or try \`belay demo\`, which needs none.`,
  );
}
