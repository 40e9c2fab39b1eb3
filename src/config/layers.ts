import { type ConfigFile, type Settings, settingsSchema } from '../../activities/session/settings/index.ts';

/** The unit that is merged and trusted: a key such as `verify`, or one key of a section such as `budget.usd`. */
export interface Entry {
  key: string;
  field?: string;
  value: unknown;
}

export function entriesOf(config: ConfigFile): Entry[] {
  return Object.entries<unknown>(config)
    .flatMap(([key, value]): Entry[] =>
      isSection(value)
        ? Object.entries(value).map(([field, value]) => ({ key, field, value }))
        : [{ key, value }],
    )
    .filter(({ value }) => value !== undefined);
}

export function nameOf({ key, field }: Entry): string {
  return field === undefined ? key : `${key}.${field}`;
}

/** What `settings` hold in the place of this entry. */
export function valueIn(settings: Settings, { key, field }: Entry): unknown {
  const value: unknown = settings[key as keyof Settings];
  return field !== undefined && isSection(value) ? value[field] : value;
}

/** A later entry replaces an earlier one, except that lists add up. Defaults fill in the rest. */
export function merge(entries: Entry[]): Settings {
  const merged = emptySection();
  for (const { key, field, value } of entries) {
    const section = field === undefined ? merged : ((merged[key] ??= emptySection()) as typeof merged);
    const earlier = section[field ?? key];
    section[field ?? key] = isList(earlier) && isList(value) ? [...new Set([...earlier, ...value])] : value;
  }
  return settingsSchema.parse(merged);
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

export function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !isList(value);
}

/** Has no prototype, so that a key such as a model named `constructor` is safe. */
function emptySection(): Record<string, unknown> {
  return Object.create(null) as Record<string, unknown>;
}
