// How views word a change of settings. It stands apart from the schema, which is slow to load.

import type { SettingChange, SettingName } from './configuration.ts';

/** "--verify from `make` to `npm test`". */
export function describeChange(
  { name, from, to }: SettingChange,
  quote = (text: string) => `\`${text}\``,
): string {
  const [before, after] = [from, to].map((value) => (value === undefined ? 'none' : quote(value)));
  return `${flagOf(name)} from ${before} to ${after}`;
}

export function flagOf(name: SettingName): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}
