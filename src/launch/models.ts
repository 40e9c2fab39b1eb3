// Which models a session gets, and what the user should know of them.

import { knownOf, resolveModel } from '../../activities/model/catalog/resolve.ts';
import { keyringOf, needsKey } from '../../activities/model/credentials.ts';
import { effortFor } from '../../activities/model/effort.ts';
import { PROVIDERS } from '../../activities/model/providers/index.ts';
import type { Model } from '../../activities/model/types.ts';
import { expandHeaders, saveHeaders } from '../../activities/session/model-headers.ts';
import type { Settings } from '../../activities/session/settings/index.ts';
import { DEFAULT_SMALL_MODEL } from '../../activities/session/settings/models.ts';
import { withoutHeaders, type Spec } from '../../activities/session/spec.ts';
import { FlagError, UsageError } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { loadSettings } from '../config/load.ts';
import type { Host } from './order.ts';

/** Dollars cannot limit a model with no known price. */
const UNPRICED_STEPS = 200;
/** An endpoint that serves one of these under Anthropic's own name can be expected to serve the default small model. */
const CURRENT_CLAUDE = /^claude-(opus|sonnet|haiku|fable|mythos)-[5-9](-\d)?$/;

/** The session's models, its settings with a budget that holds for them, and notes. */
export async function chooseModels(
  settings: Settings,
  env: Environment,
): Promise<Pick<Spec, 'models' | 'settings' | 'notes'>> {
  const optional = (name?: string) => (name === undefined ? undefined : modelNamed(name, settings, env));
  const main = await modelNamed(settings.model, settings, env);
  const [plan, fallback] = [await optional(settings.planModel), await optional(settings.fallbackModel)];
  const escalate = await optional(settings.escalate);
  const models = { main, small: await smallModel(settings, main, env), plan, fallback, escalate };
  const working = [main, plan, fallback, escalate].filter((model) => model !== undefined);
  const notes = (await Promise.all(working.map((model) => notesOn(model, settings)))).flat();

  const unpriced = working.find(({ prices }) => !prices);
  if (!unpriced || settings.budget.steps !== undefined) return { models, settings, notes };
  notes.push(
    `The price of ${unpriced.name} is not known, so the budget is ${UNPRICED_STEPS} steps. Give it "prices" or "like" under "models" in the config, or pass --max-steps.`,
  );
  return { models, notes, settings: { ...settings, budget: { ...settings.budget, steps: UNPRICED_STEPS } } };
}

export function modelNamed(name: string, { models }: Settings, env: Environment): Promise<Model> {
  const { missing } = expandHeaders(models[name], env);
  if (missing) throw new UsageError(`The headers of ${name} need ${missing}.`);
  return resolveModel(name, models, env);
}

/** The spec with `name` as the one model that does the work, as the configuration describes it now. */
export async function withModel(spec: Spec, name: string, { home, env, credentials }: Host): Promise<Spec> {
  const configured = (await loadSettings({ home, repoRoot: spec.workspace.repo.root, options: {}, env }))
    .settings.models;
  await saveHeaders(home, spec, configured, env);
  // Headers that were saved earlier stay good, though this process may lack the variables that they were made of.
  const models = { ...spec.settings.models, ...withoutHeaders(configured) };
  const chosen = await chooseModels({ ...spec.settings, model: name, planModel: undefined, models }, env);
  const { main } = chosen.models;
  const isKeyed = credentials?.some(({ baseUrl }) => baseUrl === main.baseUrl);
  return {
    ...spec,
    ...chosen,
    models: { ...chosen.models, fallback: spec.models.fallback, escalate: spec.models.escalate },
    keyedUrls: [...new Set([...spec.keyedUrls, ...(isKeyed ? [main.baseUrl] : [])])],
  };
}

/** Refuses a model that this shell is certain to have no key for. */
export function requireKey(model: Model, env: Environment): void {
  const { keyVariable, urlVariable } = PROVIDERS[model.provider];
  const credential = keyringOf(env).for(model);
  if (credential?.key || model.hasHeaders) return;
  // A server named in the configuration, such as a local one, may need no key. A gateway for Claude does.
  const isGateway = model.provider === 'anthropic' && env[urlVariable] && !credential;
  if (!needsKey(model) && !isGateway) return;
  throw new FlagError(
    `There is no API key for ${model.name}. Set ${keyVariable} and try again, or try \`belay demo\`, which needs none.`,
    `There is no API key for ${model.name}. Start the web app again from a shell that has ${keyVariable}.`,
  );
}

/** Nobody should need a second endpoint, or a model that theirs does not serve, for one that they never named. */
async function smallModel(settings: Settings, main: Model, env: Environment): Promise<Model> {
  const { smallModel: name, models } = settings;
  if (name in models) return modelNamed(name, settings, env);
  if (name === DEFAULT_SMALL_MODEL && !CURRENT_CLAUDE.test(main.name)) return main;
  const small = await modelNamed(name, settings, env);
  return small.baseUrl === main.baseUrl ? small : main;
}

export async function notesOn(model: Model, { effort, models }: Settings): Promise<string[]> {
  const { name } = model;
  const applied = effortFor(model, effort);
  const { like, prices } = models[name] ?? {};
  const known = await knownOf(like ?? name, model);
  const pricedAs = !prices && known.pricedAs;
  return [
    like &&
      Object.keys(known.traits).length === 0 &&
      `${name} is "like" ${like}, but that model is not known.`,
    applied && applied !== effort && `${name} does not take the effort ${effort}, so it gets ${applied}.`,
    effort &&
      !applied &&
      `--effort does not apply to ${name}. If it does take one, list its "efforts" under "models" in the config.`,
    pricedAs &&
      `The price of ${name} is not known, so it is counted as ${pricedAs}. "prices" under "models" in the config corrects that.`,
  ].filter((note) => typeof note === 'string');
}
