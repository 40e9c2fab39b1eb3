import { migrate, VERSION } from '../../workflows/protocol/version.ts';
import { ENDPOINTS } from '../model/endpoints.ts';
import { settingsSchema } from './settings/index.ts';
import type { Spec } from './spec.ts';

// One function from each version of the spec to the next. Once it is released, a function never changes.

/** Version 1 refused to start without a key, unless a server that may take none had been named. */
function fromVersion1(spec: Omit<Spec, 'keyedUrls'>): object {
  const { name, provider, baseUrl } = spec.models.main;
  const isGateway = provider === 'anthropic' && !spec.settings.models[name]?.baseUrl;
  return { ...spec, keyedUrls: isGateway || baseUrl === ENDPOINTS[provider].url ? [baseUrl] : [] };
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
