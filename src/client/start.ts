import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { locate } from '../../activities/model/endpoints.ts';
import { hasEnvironment, loadEnvironment } from '../../activities/session/environments.ts';
import { saveHeaders } from '../../activities/session/model-headers.ts';
import { readSpec } from '../../activities/session/spec.ts';
import { appendSteps, getRecord, readSteps } from '../../activities/store/sessions.ts';
import { FlagError, UsageError } from '../../activities/system/errors.ts';
import { isGitUrl } from '../../activities/workspace/url.ts';
import { NOTHING_SPENT } from '../../workflows/protocol/budget.ts';
import type { CampaignOptions } from '../../workflows/protocol/campaign.ts';
import type { SessionOptions } from '../../workflows/protocol/options.ts';
import {
  launchOf,
  positionOf,
  type Launch,
  type Profile,
  type SessionRecord,
} from '../../workflows/protocol/session.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { loadSettings } from '../config/load.ts';
import { configuredCluster } from '../engine/target.ts';
import { listUnits } from '../launch/campaign.ts';
import { draftSpec } from '../launch/draft.ts';
import { freeze, freezeFork } from '../launch/freeze.ts';
import { modelNamed, requireKey } from '../launch/models.ts';
import { orderOf } from '../launch/order.ts';
import type { Context } from './context.ts';
import { deliver, validate } from './deliver.ts';
import { checkId, exists, isStored, newId } from './ids.ts';
import { inspect } from './inspect.ts';
import { findStep } from './steps.ts';
import { endedOrNeedsPerson, waitFor } from './watch.ts';

const STORED_POLL_MS = 25;
const STORED_POLLS = 200;

export interface StartOptions extends SessionOptions {
  task: string;
  /** Any folder in the repository, or its git URL. By default the current one. */
  repo?: string;
  /** Starting the same id and task again joins that session. */
  id?: string;
}

export interface ForkOptions {
  /** By default the last. */
  step?: number;
  id?: string;
  /** Without one, the fork is left paused. */
  message?: string;
  /** By default the source's. */
  model?: string;
}

/** Returns the session's id. */
export async function start(
  context: Context,
  input: StartOptions & CampaignOptions & Pick<Launch, 'attachment'>,
  defaults?: SessionOptions,
  type: 'session' | 'campaign' = 'session',
): Promise<string> {
  const { task, repo = '.', id: chosen, attachment, ...options } = input;
  if (chosen !== undefined) {
    checkId(chosen);
    if (await isStored(context, chosen)) return join(context, chosen, task);
  }
  const id = chosen ?? (await unusedId(context, task));
  const order = orderOf(id, type, { ...options, task, repo: absolute(repo) }, defaults);
  const frozen = await freeze(order, context).catch(async (error: unknown) => {
    // A session that the store lacks may have the id, and its branch.
    if (chosen === undefined || !(await exists(context, id))) throw error;
  });
  if (!frozen) return join(context, id, task);
  const { profile, notes, secrets } = frozen;
  for (const note of notes) context.notify(note);
  await context.link.ensure(secrets);
  const isNew = await launch(context, type, id, { ...launchOf(profile), attachment });
  return isNew ? id : join(context, id, task);
}

export async function dryRun(context: Context, input: StartOptions & CampaignOptions): Promise<string[]> {
  const { task, repo = '.', id = newId(task), ...options } = input;
  const order = orderOf(id, 'campaign', { ...options, task, repo: absolute(repo) });
  const units = await listUnits(await draftSpec(order, context), order.campaign ?? {}, context.env);
  if (!units)
    throw new UsageError('Planning the units takes a model. A dry run needs --each or --each-from.');
  return units.map(({ name }) => name);
}

/** Returns the new session's id. */
export async function fork(context: Context, from: string, options: ForkOptions): Promise<string> {
  const { store } = context;
  const { message } = options;
  if (message !== undefined) await validate('message', { text: message });
  if (options.id !== undefined) checkId(options.id);
  const { record } = await inspect(context, from);
  if (record.status.parent || record.status.units) {
    throw new UsageError(`Only a session of its own can be forked, which ${from} is not.`);
  }
  const steps = await readSteps(store, record.ref.uuid);
  const origin = findStep(from, steps, options.step);
  const id = options.id ?? (await unusedId(context, record.profile.task));
  const taken = new UsageError(`There is a session ${id} already. Choose another id.`);
  if (await exists(context, id)) throw taken;

  if (options.model !== undefined) await prepareSwitch(context, record, options.model, 'fork');
  const profile = await freezeFork(record, origin.step, id, context, options.model);
  const forked = forkedRecord(record, id, profile);
  const inherited = steps.filter(({ step }) => step <= origin.step);
  await appendSteps(store, forked.ref.uuid, inherited);
  const position = positionOf(origin);
  delete position.parents;
  if (options.model !== undefined) delete position.fallback;
  // A message ends this pause.
  const resume = { record: forked, position, paused: true };
  if (!(await launch(context, 'session', id, launchOf(profile, resume)))) {
    throw taken;
  }
  if (message === undefined) await waitFor(context, id, endedOrNeedsPerson);
  else await deliver(context, id, 'message', { text: message });
  return id;
}

/**
 * Refuses a model that this shell cannot describe or has no key for, and hands over its headers. A session finds
 * models by the variables of the shell that began it, and a fork by this one's.
 */
export async function prepareSwitch(
  { home, env, store, link }: Context,
  { ref }: SessionRecord,
  model: string,
  command: 'send' | 'fork',
): Promise<void> {
  const spec = await readSpec(store, ref.spec);
  const repoRoot = spec.workspace.repo.root;
  const { settings } = await loadSettings({ home, repoRoot, options: { model }, env });
  const resolved = await modelNamed(model, settings, env);
  if (!configuredCluster(env)) requireKey(resolved, env);
  if (!(await hasEnvironment(home, spec))) return;
  const { baseUrl } = locate(model, settings.models[model] ?? {}, await loadEnvironment(home, spec));
  if (command === 'send' && baseUrl !== resolved.baseUrl) {
    throw new FlagError(
      `This shell has ${model} at ${resolved.baseUrl}, but the one that began ${ref.id} did not. Give it that "baseUrl" under "models" in the config, or use \`belay fork ${ref.id} --model ${model}\`.`,
      `${model} was not at ${resolved.baseUrl} when ${ref.id} began. Give it that "baseUrl" under "models" in the config.`,
    );
  }
  await link.ensure(await saveHeaders(home, spec, settings.models, env));
}

/** Starts a workflow, and returns false if another has the id. */
export async function launch(context: Context, type: string, id: string, input: Launch): Promise<boolean> {
  const started = await context.link.launch({ type, id, input });
  // What has the id may be an earlier try of this very call, whose answer was lost.
  if (!started) return (await inspect(context, id)).record.ref.spec === input.profile.spec;
  // So that the next command finds the session, even one that reads only the store.
  for (let polls = 0; polls < STORED_POLLS && !(await getRecord(context.store, id)); polls++) {
    await sleep(STORED_POLL_MS);
  }
  return true;
}

function absolute(repo: string): string {
  return isGitUrl(repo) ? repo : resolve(repo);
}

async function join(context: Context, id: string, task: string): Promise<string> {
  const { ref, profile } = (await inspect(context, id)).record;
  const its = ref.spec ? (await readSpec(context.store, ref.spec)).task : profile.task;
  if (its.trim() !== task.trim()) {
    throw new UsageError(
      `Session ${id} has another task: "${oneLine(its, 80)}". Choose another id, or give it more to do with \`belay send\`.`,
    );
  }
  context.notify(`Session ${id} has this task already, so this joins it. Its settings stay as they were.`);
  return id;
}

async function unusedId({ store }: Context, task: string): Promise<string> {
  for (;;) {
    const id = newId(task);
    if (!(await getRecord(store, id))) return id;
  }
}

/** The workflow takes spend, budget and working time from the record that it resumes. A fork's start afresh. */
function forkedRecord({ status, grants }: SessionRecord, id: string, profile: Profile): SessionRecord {
  const fresh = {
    result: null,
    proof: undefined,
    requests: [],
    minutes: 0,
    startedAt: new Date().toISOString(),
  };
  return {
    ref: { id, uuid: randomUUID(), ancestors: [], spec: profile.spec },
    profile,
    status: { ...status, ...fresh, id, state: 'running', budget: profile.budget },
    spent: NOTHING_SPENT,
    grants,
    counters: { revision: 0, requests: 0, children: 0 },
  };
}
