import { batchesOf } from '../../activities/system/batches.ts';
import { BelayError, messageOf, UsageError } from '../../activities/system/errors.ts';
import { MAX_CHOSEN } from '../../workflows/protocol/signals.ts';
import type { Status } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { deliver } from './deliver.ts';
import { units } from './units.ts';
import { knownRecord } from './watch.ts';

const PATIENCE_MS = 30_000;

/** Sends a retry or a skip for the units `names`, or without them for all that are parked. */
export async function chooseUnits(
  context: Context,
  id: string,
  signal: 'retry' | 'skip',
  names: string[] | undefined,
  fields: { message?: string } = {},
): Promise<'accepted' | 'queued'> {
  // The workflow would refuse too, but an ended session must not be woken for that.
  requireCampaign((await knownRecord(context, id)).status);
  if (!names) return deliver(context, id, signal, { ...fields, units: undefined }, PATIENCE_MS);

  const known = new Set((await units(context, id)).map(({ name }) => name));
  const batches = batchesOf([...new Set(names.map((name) => asListed(name, known)))], MAX_CHOSEN);
  for (const [at, batch] of batches.entries()) {
    // A campaign takes one such order at a time, so only the last can be left to wait.
    const patience = at === batches.length - 1 ? PATIENCE_MS : Infinity;
    try {
      if ((await deliver(context, id, signal, { ...fields, units: batch }, patience)) === 'queued')
        return 'queued';
    } catch (error) {
      if (at === 0) throw error;
      throw new BelayError(
        `${messageOf(error)}\nThe ${signal} holds for the first ${at * MAX_CHOSEN} units. Repeat it from ${batch[0]} on.`,
      );
    }
  }
  return 'accepted';
}

export function requireCampaign({ id, units, unit, parent }: Status): void {
  if (units) return;
  throw new UsageError(
    unit
      ? `${id} is itself a unit. Name its campaign, ${parent}.`
      : `${id} is a session, and only a campaign has units.`,
  );
}

/** `./a.js` and `a.js` are one file, and a list may have either: `find` prints the first, and git the second. */
function asListed(name: string, known: Set<string>): string {
  const bare = name.replace(/^(\.\/)+/, '');
  return [name, bare, `./${bare}`].find((spelling) => known.has(spelling)) ?? name;
}
