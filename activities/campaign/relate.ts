import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { readResult } from '../store/transcript/results.ts';
import { groupBy } from '../system/group-by.ts';

/** A compiler that fails on one unit's rename names the files that still use the old name, which are other units. */
export async function relateUnits(
  { store }: Work,
  { units }: InputOf<'relateUnits'>,
): OutcomeOf<'relateUnits'> {
  const outputs = await Promise.all(
    units.map(async ({ stored }) => (stored ? (await readResult(store, stored)).text : '')),
  );
  return {
    groups: groupByMention(
      units.map(({ name }) => name),
      outputs,
    ),
  };
}

/** The places of the names that are joined, directly or not, by one's output naming another. */
export function groupByMention(names: string[], outputs: string[]): number[][] {
  let labels = names.map((_, place) => place);
  for (const [place, output] of outputs.entries()) {
    const joined = new Set(
      labels.filter((_, other) => other === place || mentions(output, names[other] ?? '')),
    );
    labels = labels.map((label) => (joined.has(label) ? Math.min(...joined) : label));
  }
  return [...groupBy(labels.keys(), (place) => labels[place]).values()].filter((group) => group.length > 1);
}

/** `a.js` is not named by `data.js` or `a.json`. */
function mentions(output: string, name: string): boolean {
  for (let at = output.indexOf(name); at >= 0; at = output.indexOf(name, at + 1))
    if (!/[\w-]/.test(`${output[at - 1] ?? ''}${output[at + name.length] ?? ''}`)) return true;
  return false;
}
