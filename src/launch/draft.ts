import { randomBytes } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Spec } from '../../activities/session/spec.ts';
import { splitEnvironment } from '../../activities/system/environment.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { usableServers } from '../../activities/tools/mcp/definitions.ts';
import { escapeId } from '../../activities/workspace/names.ts';
import { inspectRepo, locateRepo, type Repo } from '../../activities/workspace/repo.ts';
import { isGitUrl } from '../../activities/workspace/url.ts';
import { workspaceFor, type Workspace } from '../../activities/workspace/workspace.ts';
import { withImpliedMode } from '../../workflows/protocol/options.ts';
import { VERSION } from '../../workflows/protocol/version.ts';
import { loadSettings } from '../config/load.ts';
import { configuredCluster } from '../engine/target.ts';
import { durationSetting } from '../worker/presence.ts';
import { campaignSettings } from './campaign.ts';
import { withUserInstructions } from './instructions.ts';
import { chooseModels, modelNamed } from './models.ts';
import type { Host, Order } from './order.ts';
import { loadRoles } from './roles.ts';
import { checkWorkerSandbox } from './sandbox.ts';
import { carriedPaths, toolchainsOf } from './toolchains.ts';

const MAX_TASK_CHARACTERS = 2_000_000;
/** Replaying this many events takes a fraction of a second, which keeps recovery from a crash quick. */
const HISTORY_LIMIT = 2000;
/** Temporal Cloud bills each heartbeat. */
const CLOUD = { address: /\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/, heartbeat: '15s' };

/** The spec that `order` would get. Nothing is stored, and it has no environment yet. */
export async function draftSpec(order: Order, { env, home, store }: Host): Promise<Spec> {
  const { id, task, options } = order;
  checkTask(task);
  const origin = isGitUrl(order.repo) ? order.repo : undefined;
  if (origin && (options.inPlace || options.dirty)) {
    throw new UsageError('--in-place and --dirty need a checkout, and --repo is a URL. Leave them out.');
  }
  const folder = await checkoutOf(home, order.repo);
  const [{ root }, sandbox] = await Promise.all([locateRepo(folder), checkWorkerSandbox({ env, store })]);
  const loaded = await loadSettings({
    home,
    repoRoot: root,
    origin,
    options: order.campaign ? options : withImpliedMode(options),
    env,
    defaults: order.defaults,
    sandboxAvailable: sandbox.ok,
  });
  const servers = usableServers(loaded.settings.mcpServers, env);
  const { settings, models, notes } = await chooseModels(
    { ...loaded.settings, ...campaignSettings(loaded.settings, order.campaign), mcpServers: servers.usable },
    env,
  );
  const userHome = env.HOME || homedir();
  const [repo, roles] = await Promise.all([
    inspectRepo(folder, settings),
    loadRoles([root, userHome], models.small, (name) => modelNamed(name, settings, env)),
  ]);
  const confinement = !settings.sandbox.enabled ? 'off' : sandbox.ok ? 'on' : 'unavailable';
  const withheld = withheldSecrets(env, settings.passEnv);
  // The hosts of a cluster have homes of their own, and only the repository in common.
  const checkpoints = join(
    store.shared ? join(repo.gitDir, 'belay') : home.checkpoints,
    `${escapeId(id)}.${randomBytes(3).toString('hex')}`,
  );
  const isCloud = CLOUD.address.test(configuredCluster(env)?.address ?? '');

  const spec: Spec = {
    version: VERSION,
    kind: 'root',
    task,
    settings,
    // The filters are those of this machine's git, which the host of a mirror need not have.
    workspace: newWorkspace(
      home,
      origin ? { ...repo, origin, filters: [] } : { ...repo, checkpoints },
      id,
      settings.inPlace && !origin,
      confinement,
    ),
    models,
    keyedUrls: [],
    sandbox: confinement,
    toolchains: await toolchainsOf(repo),
    carried: await carriedPaths(repo, env, userHome),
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
        `${sandbox.problem} ${sandbox.fix}\nUntil then, each command asks first.`,
      ...notes,
      withheld.length > 0 &&
        `Kept from commands as secrets: ${withheld.join(', ')}. "passEnv" in the config lets one through.`,
    ].filter((note) => note !== false),
    historyLimit: Number(env.BELAY_HISTORY_LIMIT) || HISTORY_LIMIT,
    heartbeatMs:
      isCloud || env.BELAY_HEARTBEAT ? durationSetting(env, 'BELAY_HEARTBEAT', CLOUD.heartbeat) : undefined,
  };
  return withUserInstructions(spec, { env, home });
}

/** Belay's own keys never reach a command, so naming them at every start would tell nobody anything. */
function withheldSecrets(env: Environment, passEnv: string[]): string[] {
  const never = splitEnvironment(env, Object.keys(env)).withheld;
  return splitEnvironment(env, passEnv).withheld.filter((name) => !never.includes(name));
}

/** The folder that `--repo` stands for. For a URL, that is this home's mirror, brought up to date. */
export async function checkoutOf(home: Home, repo: string): Promise<string> {
  if (!isGitUrl(repo)) return repo;
  const { openMirror, refreshMirror } = await import('../../activities/workspace/mirror.ts');
  const mirror = await openMirror(home, repo);
  await refreshMirror(mirror);
  return mirror.root;
}

export function newWorkspace(
  home: Home,
  repo: Repo,
  id: string,
  inPlace: boolean,
  sandbox: Spec['sandbox'],
): Workspace {
  const layout = sandbox === 'on' && process.platform === 'linux' ? 'mounted' : 'plain';
  const name = randomBytes(3).toString('hex');
  return workspaceFor(home, { repo, id, name, inPlace, layout: inPlace ? undefined : layout });
}

function checkTask(task: string): void {
  if (!task.trim()) throw new UsageError('The task is empty. Say what Belay should do.');
  if (task.length > MAX_TASK_CHARACTERS) {
    throw new UsageError(
      `The task has ${task.length} characters, and the limit is ${MAX_TASK_CHARACTERS}. Put the material in a file in the repository, and name that in the task.`,
    );
  }
}
