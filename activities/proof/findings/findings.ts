import { MAX_FINDINGS, type Finding } from '../../../workflows/protocol/proof.ts';
import { oneLine, plural } from '../../../workflows/protocol/text.ts';
import { groupBy } from '../../system/group-by.ts';
import { sha256 } from '../../system/hash.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { Edit } from '../../workspace/tree-files.ts';
import { compareTests } from '../results/compare.ts';
import type { RunResult } from '../verdict.ts';
import { findInChecks } from './checks.ts';
import type { Facts, Found } from './facts.ts';
import { findInLines } from './lines.ts';
import { findInResults } from './runs.ts';
import { findInTests } from './tests.ts';

const SUMMARY_CHARACTERS = 400;
/** Leaves room for one more of each kind, which stands for the rest. */
const LISTED = MAX_FINDINGS - 12;

export function findAll(facts: Facts, before?: RunResult, after?: RunResult): Found[] {
  const { found, named } = findInTests(facts);
  const inChecks = findInChecks(facts);
  const configured = new Set(inChecks.map(({ path }) => path));
  const fixed = compareTests(after?.results?.tests ?? [], before?.results?.tests ?? []).newlyFailing;
  return [
    ...findInResults(before, after, named),
    ...inChecks,
    ...found.filter(({ path }) => !configured.has(path)),
    ...findInLines(facts.edits, fixed),
  ];
}

/** Gives each an id that changes with its file, and folds those beyond the limit into one for each kind. */
export function toFindings(
  found: Found[],
  edits: Edit[],
  secrets: string[],
): (Finding & { folded?: Found[] })[] {
  const texts = new Map(edits.map(({ path, after }) => [path, after]));
  const finish = (one: Found, parts: Found[]): Finding => ({
    id: sha256(JSON.stringify(parts.map((part) => [part, texts.get(part.path)]))).slice(0, 12),
    ...one,
    summary: oneLine(maskSecrets(one.summary, secrets), SUMMARY_CHARACTERS),
  });
  const rest = [...groupBy(found.slice(LISTED), ({ kind }) => kind)].map(([kind, parts]) => {
    const paths = parts.map(({ path }) => path);
    const summary = `The same in ${plural(parts.length, 'more file')}: ${paths.join(', ')}`;
    return { ...finish({ kind, path: '', summary }, parts), folded: parts };
  });
  return [...found.slice(0, LISTED).map((one) => finish(one, [one])), ...rest];
}
