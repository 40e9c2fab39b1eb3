import { credentialsFrom } from '../../activities/model/credentials.ts';
import { saveEnvironment } from '../../activities/session/environments.ts';
import { saveHeaders } from '../../activities/session/model-headers.ts';
import { pullOptionsOf, readSpec, saveSpec, type Spec } from '../../activities/session/spec.ts';
import { splitEnvironment } from '../../activities/system/environment.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Home } from '../../activities/system/home.ts';
import { saveDefinitions } from '../../activities/tools/mcp/definitions.ts';
import { checkBranchIsFree } from '../../activities/workspace/branch.ts';
import type { Profile, SessionRecord } from '../../workflows/protocol/session.ts';
import { configuredCluster } from '../engine/target.ts';
import { asCampaign } from './campaign.ts';
import { draftSpec, newWorkspace } from './draft.ts';
import { requireKey, withModel } from './models.ts';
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
  const { main, fallback = main, escalate = main } = draft.models;
  if (!host.credentials && !isCluster) for (const model of [main, fallback, escalate]) requireKey(model, env);
  // On a cluster the keys are the workers' own, and this shell's say nothing of them.
  const keyedUrls = isCluster ? [] : (host.credentials ?? credentialsFrom(env)).map(({ baseUrl }) => baseUrl);
  await checkIdIsFree(home, draft, order.id);
  const { settings, workspace } = draft;
  if (!order.campaign && order.options.split) throw new UsageError('Only a campaign can be split.');
  if (settings.pr && !host.credentials) {
    const { checkBase, checkForge } = await import('./pull.ts');
    const options = pullOptionsOf(settings, !!order.campaign);
    await checkForge(workspace.repo, settings, options, env);
    await checkBase(workspace.repo, options, env);
  }
  const { passed, secrets } = splitEnvironment(env, draft.settings.passEnv);
  const spec = { ...draft, keyedUrls, environment: await saveEnvironment(home, passed) };
  secrets.push(
    ...(await saveDefinitions(home, spec, env)),
    ...(await saveHeaders(home, spec, spec.settings.models, env)),
  );
  const profile = await saveSpec(store, spec);
  return { profile, notes: draft.notes, secrets };
}

/** A fork has its source's settings, and a workspace and a branch of its own. */
export async function freezeFork(
  source: SessionRecord,
  step: number,
  id: string,
  host: Host,
  model?: string,
): Promise<Profile> {
  const { home, store } = host;
  const stored = { ...(await readSpec(store, source.ref.spec)), notes: [] };
  const spec = model ? await withModel(stored, model, host) : stored;
  if (spec.kind !== 'root')
    throw new UsageError(`${source.ref.id} is part of another session, so it cannot be forked.`);
  const { repo } = spec.workspace;
  await checkIdIsFree(home, spec, id);
  const settings = { ...spec.settings, inPlace: false, pr: false };
  const sources = [...(spec.sources ?? []), source.ref.uuid];
  return saveSpec(store, {
    ...spec,
    settings,
    sources,
    forkedFrom: { id: source.ref.id, step },
    workspace: newWorkspace(home, repo, id, false, spec.sandbox),
  });
}

async function checkIdIsFree(home: Home, { workspace }: Spec, id: string): Promise<void> {
  const { origin } = workspace.repo;
  if (!origin) return checkBranchIsFree(workspace.repo, id);
  const { checkRemoteBranchIsFree, openMirror } = await import('../../activities/workspace/mirror.ts');
  await checkRemoteBranchIsFree(await openMirror(home, origin), id);
}
