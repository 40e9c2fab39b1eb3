// Makes `npm install --global git+URL` work.
//
// npm builds a git dependency by running a second `npm install` in a temporary clone. That one inherits `--global`,
// so it replaces the folder that the first is filling with a link to the clone, which is then deleted. Two things
// prevent the damage. `bundleDependencies` in package.json makes npm finish this package before it unpacks any
// dependency into that folder. And the function below puts an empty folder back in place of the link.
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './checkout.js';

export function undoGlobalLink(env = process.env) {
  // Only the second install has this variable. The link of `npm link` or `npm install --global .` must stay.
  if (!env._PACOTE_NO_PREPARE_ || !env.npm_config_global_prefix) return;
  const installed = join(env.npm_config_global_prefix, 'lib/node_modules', env.npm_package_name);
  if (!lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
