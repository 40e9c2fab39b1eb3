import { credentialsFrom } from '../../activities/model/credentials.ts';
import { ENDPOINTS } from '../../activities/model/endpoints.ts';
import { saveEnvironment } from '../../activities/session/environments.ts';
import { readSpec, saveSpec, type Spec } from '../../activities/session/spec.ts';
import { splitEnvironment } from '../../activities/system/environment.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { saveDefinitions } from '../../activities/tools/mcp/definitions.ts';
import { checkBranchIsFree } from '../../activities/workspace/branch.ts';
import type { Profile, SessionRecord } from '../../workflows/protocol/session.ts';
import { configuredCluster } from '../engine/target.ts';
import { asCampaign } from './campaign.ts';
import { draftSpec, newWorkspace } from './draft.ts';
import type { Host, Order } from './order.ts';

export interface Frozen {
  profile: Profile;
  /** These also reach the session's log, as it starts. */
  notes: string[];
  /** Values to mask in output. They are never stored. */
  secrets: string[];
}

/** Settles all that a session depends on, or refuses with a `UsageError`. It starts nothing. */
export async function freeze(order: Order, host: Host): Promise<Frozen> {
  const { env, home, store } = host;
  const session = await draftSpec(order, host);
  const draft = order.campaign ? await asCampaign(session, order.campaign, host) : session;
  const isCluster = configuredCluster(env) !== undefined;
  if (!host.credentials && !isCluster) requireKeys(draft, env);
  // On a cluster the keys are the workers' own, and this shell's say nothing of them.
  const keyedUrls = isCluster ? [] : (host.credentials ?? credentialsFrom(env)).map(({ baseUrl }) => baseUrl);
  await checkIdIsFree(home, draft, order.id);
  const { passed, secrets } = splitEnvironment(env, draft.settings.passEnv);
  const spec = { ...draft, keyedUrls, environment: await saveEnvironment(home, passed) };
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
    workspace: newWorkspace(home, repo, id, false, spec.sandbox),
    notes: [],
  });
}

async function checkIdIsFree(home: Home, { workspace }: Spec, id: string): Promise<void> {
  const { origin } = workspace.repo;
  if (!origin) return checkBranchIsFree(workspace.repo, id);
  const { checkRemoteBranchIsFree, openMirror } = await import('../../activities/workspace/mirror.ts');
  await checkRemoteBranchIsFree(await openMirror(home, origin), id);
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
