import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { clip } from '../../../workflows/protocol/text.ts';
import { policyOf } from '../../jobs/policy.ts';
import { mayRead } from '../../permissions/decide.ts';
import { below, resolvePath } from '../../permissions/paths.ts';
import type { Work } from '../../session/work.ts';
import { ifExists } from '../../system/errors.ts';
import { readText } from '../../system/text-file.ts';

/** In order of preference, in any letter case. */
const NAMES = ['agents.md', 'claude.md'];
const MAX_CHARACTERS = 100_000;
const MAX_BYTES = 16 * 1024 * 1024;

export interface Instructions {
  /** Relative to the top of the repository. */
  path: string;
  text: string;
  /** Set if the model gets less than the whole file. */
  warning?: string;
}

/** The instruction file of a folder of the workspace, as a section of the prompt. */
export async function instructionsIn(work: Work, folder: string): Promise<string | undefined> {
  if (work.spec.role?.audits) return undefined;
  const policy = await policyOf(work, 'auto');
  // An instruction file that the user has not committed is in their checkout only.
  const found =
    (await findInstructions(policy.root, folder, (path) => mayRead(path, policy))) ??
    (await findInstructions(policy.checkout, folder, (path) => {
      const inCheckout = below(policy.checkout, path);
      return mayRead(inCheckout === undefined ? path : join(policy.root, inCheckout), policy);
    }));
  if (found?.warning) work.log.note(found.warning, 'warning');
  return found && describeInstructions(found);
}

export function describeInstructions({ path, text, warning }: Instructions): string {
  const scope = dirname(path) === '.' ? 'this repository' : `${dirname(path)}/`;
  return [`# Instructions for ${scope}, from ${path}`, text, warning && `[${warning}]`]
    .filter(Boolean)
    .join('\n');
}

/** A repository can make the file a link to anything, so `allowed` is asked about where it leads. */
export async function findInstructions(
  root: string,
  folder: string,
  allowed: (path: string) => boolean,
): Promise<Instructions | undefined> {
  const entries = ((await ifExists(readdir(join(root, folder)))) ?? []).sort();
  for (const name of NAMES.flatMap((wanted) => entries.filter((entry) => entry.toLowerCase() === wanted))) {
    const path = join(folder, name);
    const target = await resolvePath(root, path).catch(() => undefined);
    const stats = target && allowed(target) ? await ifExists(stat(target)) : undefined;
    if (!target || !stats?.isFile()) continue;
    if (stats.size > MAX_BYTES)
      return { path, text: '', warning: `${path} is too large to be given to the model.` };
    const text = (await readText(target)).trim();
    if (text.length > MAX_CHARACTERS) {
      const warning = `${path} has ${text.length} characters, and only the first ${MAX_CHARACTERS} are in the prompt. The rest can be read from the file.`;
      return { path, text: clip(text, MAX_CHARACTERS), warning };
    }
    if (text) return { path, text };
  }
  return undefined;
}
