import { randomInt } from 'node:crypto';
import { getRecord } from '../../activities/store/sessions.ts';
import { DamagedEntry } from '../../activities/store/store.ts';
import { BelayError, UsageError } from '../../activities/system/errors.ts';
import type { Status } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { allRecords } from './records.ts';

/** No letters or digits that look alike. */
const ALPHABET = '23456789abcdefghjkmnpqrstuvwxyz';
const FILLER = /^(a|an|the|please|to|of|in|on|for|and|that|this|it|is)$/;
const SLUG_LIMIT = 28;
const ID_LIMIT = 100;
const CANDIDATES_SHOWN = 8;

/** "fix-failing-tests-k3f9". */
export function newId(task: string): string {
  const plain = task
    .slice(0, 200)
    .normalize('NFKD')
    .replace(/\p{M}|['’]/gu, '')
    .toLowerCase();
  const words = (plain.match(/[a-z0-9]+/g) ?? []).filter((word) => !FILLER.test(word));
  const slug = words.slice(0, 3).join('-').slice(0, SLUG_LIMIT).replace(/-$/, '');
  const suffix = Array.from({ length: 4 }, () => ALPHABET.charAt(randomInt(ALPHABET.length)));
  return `${slug || 'task'}-${suffix.join('')}`;
}

export function checkId(id: string): void {
  if (id.length <= ID_LIMIT && /^[^\s\p{C}-][^\s\p{C}]*$/u.test(id)) return;
  throw new UsageError(
    `"${id}" cannot be an id. Use up to ${ID_LIMIT} visible characters, with no space and no leading dash.`,
  );
}

/** Whether a session has exactly this id. The store may lag, so Temporal is asked too if that starts nothing. */
export async function exists(context: Context, id: string): Promise<boolean> {
  const { link } = context;
  if (await isStored(context, id)) return true;
  if (!(await link.isAvailable())) return false;
  return (await link.call((temporal) => temporal.describe(id))).state !== 'unknown';
}

export async function isStored({ store }: Context, id: string): Promise<boolean> {
  try {
    return (await getRecord(store, id)) !== undefined;
  } catch (error) {
    if (error instanceof DamagedEntry) return true;
    throw error;
  }
}

/** The id that `prefix` stands for. With `stored`, a match in the store is enough, which spares loading Temporal. */
export async function resolveId(context: Context, prefix: string, stored: boolean): Promise<string> {
  if (!prefix) throw new UsageError('The id is empty. `belay ls` lists the sessions.');
  if (!stored && (await exists(context, prefix))) return prefix;
  const statuses = (await allRecords(context)).map(({ status }) => status);
  const [first, ...others] = matches(statuses, prefix);
  if (first !== undefined && others.length === 0) return first;
  if (first !== undefined) {
    const shown = [first, ...others].sort().slice(0, CANDIDATES_SHOWN).join(', ');
    const more = others.length >= CANDIDATES_SHOWN ? ' and more' : '';
    throw new UsageError(`"${prefix}" could be ${shown}${more}. Type more of the id.`);
  }
  if (stored && (await exists(context, prefix))) return prefix;
  throw new BelayError(`There is no session "${prefix}". \`belay ls\` lists them.`);
}

/** An exact id wins. Then roots come before children, whose ids all begin with their root's. */
export function matches(statuses: Pick<Status, 'id' | 'parent'>[], prefix: string): string[] {
  const found = statuses.filter(({ id }) => id.startsWith(prefix));
  if (found.some(({ id }) => id === prefix)) return [prefix];
  const roots = found.filter(({ parent }) => !parent);
  return (roots.length > 0 ? roots : found).map(({ id }) => id);
}
