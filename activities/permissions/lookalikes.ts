// A model cannot see how an accent is encoded, or that a screenshot's name has a narrow space, so it cannot type it.
import { lstat, readdir } from 'node:fs/promises';
import { visible } from '../../workflows/protocol/text.ts';
import { BelayError } from '../system/errors.ts';

/**
 * `given` if it exists. Otherwise it loses the whitespace around it, and each name that is missing gives way to the
 * one in its folder that looks the same. Symlinks stay in the result.
 */
export async function spellAsOnDisk(
  given: string,
  resolve: (path: string) => Promise<string>,
): Promise<string> {
  if (await exists(await resolve(given))) return given;
  const names = (given.trim() || given).split('/');
  // An absolute path starts with an empty name.
  const hasOwnStart = names[0] === '' || names[0] === '~';
  const spelled = hasOwnStart ? names.splice(0, 1) : [];
  let folder = await resolve(hasOwnStart ? `${spelled[0]}/` : '.');
  for (const name of names) {
    const isThere = await exists(await resolve(`${folder}/${name}`));
    const real = isThere ? name : await findLookalike(folder, name);
    spelled.push(real);
    folder = await resolve(`${folder}/${real}`);
  }
  return spelled.join('/');
}

/** `name` itself if nothing else looks like it. */
async function findLookalike(folder: string, name: string): Promise<string> {
  const wanted = appearanceOf(name);
  // Whoever opens the path will meet the same error.
  const entries = await readdir(folder).catch((): string[] => []);
  if (entries.includes(name)) return name;
  const alike = entries.filter((entry) => appearanceOf(entry) === wanted);
  if (alike.length <= 1) return alike[0] ?? name;
  throw new BelayError(
    `Several names in ${visible(folder)} look like ${escapeName(name)}: ${alike.map(escapeName).join(', ')}. Give one exactly.`,
  );
}

function appearanceOf(name: string): string {
  return name
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\p{Zs}/gu, ' ')
    .normalize()
    .trim();
}

/** As JSON in ASCII, which a model can both read and send back. */
function escapeName(name: string): string {
  return JSON.stringify(name).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function exists(path: string): Promise<boolean> {
  return lstat(path).then(
    () => true,
    () => false,
  );
}
