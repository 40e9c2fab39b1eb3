import { migrate, VERSION } from '../../workflows/protocol/version.ts';
import { effortsUpTo } from '../model/effort.ts';
import type { Model } from '../model/types.ts';
import type { Role } from './roles.ts';
import { settingsSchema } from './settings/index.ts';
import type { Spec } from './spec.ts';

// One function from each version of the spec to the next. Once it is released, a function never changes.

const HOSTED_IN_VERSION_1 = ['https://api.anthropic.com', 'https://api.openai.com/v1'];

function fromVersion1(spec: Omit<Spec, 'keyedUrls'>): object {
  const { main, small, plan } = spec.models;
  const withModel = (role: Role): Role => ({ ...role, model: role.model && modelFromVersion1(role.model) });
  // It refused to start without a key, unless a server that may take none had been named.
  const isGateway = main.provider === 'anthropic' && !spec.settings.models[main.name]?.baseUrl;
  return {
    ...spec,
    keyedUrls: isGateway || HOSTED_IN_VERSION_1.includes(main.baseUrl) ? [main.baseUrl] : [],
    models: {
      main: modelFromVersion1(main),
      small: modelFromVersion1(small),
      plan: plan && modelFromVersion1(plan),
    },
    roles: spec.roles.map(withModel),
    role: spec.role && withModel(spec.role),
  };
}

/** One flag stood for adaptive thinking, every effort and the long cache. */
function modelFromVersion1({ adaptive, ...model }: Model & { adaptive?: boolean }): Model {
  if (adaptive) return { ...model, thinking: 'adaptive', efforts: effortsUpTo('max'), cache: '1h' };
  return { ...model, thinking: 'off', efforts: [], cache: model.provider === 'anthropic' ? '5m' : 'off' };
}

/** A setting that did not exist when the spec was frozen gets its default, with no migration of its own. */
export function migrateSpec(stored: { version: number }): Spec {
  const spec = migrate<Spec>("This session's spec", stored, stored.version, { 1: fromVersion1 });
  const defaults = settingsSchema.parse({});
  // A unit may have been given no dollar limit on purpose.
  const settings = { ...withDefaults(spec.settings, defaults), budget: spec.settings.budget };
  return { ...spec, version: VERSION, settings };
}

/** It does not validate, since a rule that has become stricter must not lock an old session out. */
function withDefaults<T>(value: T, defaults: T): T {
  if (!isGroup(value) || !isGroup(defaults)) return value ?? defaults;
  const filled = Object.keys(defaults).map(
    (name) => [name, withDefaults(value[name], defaults[name])] as const,
  );
  return { ...value, ...Object.fromEntries(filled) };
}

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
