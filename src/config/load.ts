import { resolve } from 'node:path';
import type { Settings } from '../../activities/session/settings/index.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import { shellQuote } from '../../activities/system/shell-quote.ts';
import { type SessionOptions, sessionOptions } from '../../workflows/protocol/options.ts';
import { printable } from './explain.ts';
import { readConfig } from './file.ts';
import { type Entry, entriesOf, merge, nameOf, valueIn } from './layers.ts';
import { needsTrust } from './restrictions.ts';
import { readRepo, trustOf } from './trust.ts';

export interface SettingsSources {
  home: Home;
  /** The user's checkout, never a workspace. Without it only the user's own configuration applies. */
  repoRoot?: string;
  options: SessionOptions;
  env: Environment;
  /** A command's own defaults, such as a campaign's one retry. Any configuration beats them. */
  defaults?: SessionOptions;
  /** The URL that `repoRoot` is a mirror of. */
  origin?: string;
  /** False where the sandbox cannot start: an untrusted `verify` would then run outside it. */
  sandboxAvailable?: boolean;
}

export interface LoadedSettings {
  settings: Settings;
  /** What to tell the user about settings that were left out. */
  notes: string[];
}

export async function loadSettings(sources: SettingsSources): Promise<LoadedSettings> {
  const { home, repoRoot, options, env, defaults = {}, sandboxAvailable = true } = sources;
  const user = await readConfig(home.config);
  // A repository's modules are found from its top, and the user's own from their home.
  const tools = user.tools?.map((path) => resolve(home.root, path));
  const below = [...fromOptions(defaults), ...entriesOf({ ...user, tools })];
  const above = [...fromOptions({ model: env.BELAY_MODEL || undefined }), ...fromOptions(options)];
  const withRepo = (entries: Entry[]): Settings => merge([...below, ...entries, ...above]);

  if (repoRoot === undefined) return { settings: withRepo([]), notes: [] };
  const repo = await readRepo(home, repoRoot);
  const entries = [...repo.servers, ...repo.config];
  const { files, state, notes } = await trustOf(home, repoRoot, repo);
  if (state === 'trusted') return { settings: withRepo(entries), notes };

  const own = merge(below);
  const sandboxed = sandboxAvailable && withRepo([]).sandbox.enabled;
  const ignored = new Set(
    entries.filter((one) => needsTrust(one, { current: valueIn(own, one), sandboxed })),
  );
  const names = printable([...ignored].map(nameOf).join(', '));
  const cause = state === 'changed' ? 'has changed since you trusted it' : 'is not trusted';
  const flag = sources.origin ? ` --repo ${shellQuote(sources.origin)}` : '';
  const note = `${files.join(' with ')} ${cause}, so Belay ignores its ${names}. To apply them, run: belay trust${flag}`;
  return {
    settings: withRepo(entries.filter((entry) => !ignored.has(entry))),
    notes: names ? [...notes, note] : notes,
  };
}

function fromOptions(options: SessionOptions): Entry[] {
  const { data, error } = sessionOptions.safeParse(options);
  if (error)
    throw new UsageError(
      error.issues.map((issue) => `Option ${issue.path.join('.')}: ${issue.message}`).join('\n'),
    );
  const { sandbox, ...rest } = data;
  return entriesOf({ ...rest, sandbox: sandbox && { enabled: sandbox === 'on' } });
}
