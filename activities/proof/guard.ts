import { plural } from '../../workflows/protocol/text.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { storeResult } from '../store/transcript/results.ts';
import { leftOutOf } from '../workspace/checkpoint.ts';
import { protectedBy } from '../workspace/protect.ts';
import type { Edit } from '../workspace/tree-files.ts';
import { decidingCommand } from './base.ts';
import { readFacts, type Found } from './findings/facts.ts';
import { findAll, toFindings } from './findings/findings.ts';
import { findRun, unlessHalted, type Run } from './runs.ts';
import { checkWork } from './verify.ts';

/** Compares finished work with its base: the files, and what verify did on each. */
export function guard(work: Work, input: InputOf<'guard'>): OutcomeOf<'guard'> {
  return unlessHalted(async () => {
    const { workspace, settings } = work.spec;
    await rebuildIfMissing(work, input);
    const { before, after } = await runsToCompare(work, input);
    const facts = await readFacts(work, input);
    const isProtected = protectedBy(workspace.inPlace ? settings.protect : []);
    const found = [
      ...findAll(facts, before, after).filter(({ path }) => !path || !isProtected(path)),
      ...facts.edits.filter(({ path }) => isProtected(path)).map(protectedEdit),
      ...(await leftOutOf(workspace, input.checkpoint)).map(leftOut),
      ...(input.openItems.length > 0 ? [openPlan(input.openItems)] : []),
    ];
    const findings = toFindings(found, facts.edits, work.secrets()).map(async ({ folded, ...finding }) => {
      const text = folded?.map(({ path, summary }) => `   - ${path}: ${summary}`).join('\n');
      return text ? { ...finding, parts: (await storeResult(work, { text })).stored } : finding;
    });
    return { kind: 'compared', findings: await Promise.all(findings) };
  });
}

async function runsToCompare(
  work: Work,
  { base, checkpoint, grants }: InputOf<'guard'>,
): Promise<{ before?: Run; after?: Run }> {
  const { spec } = work;
  const command = decidingCommand(spec);
  if (!command || (spec.kind === 'unit' && !spec.landing?.recount)) return {};
  if (spec.kind === 'unit') await checkWork(work, { base, checkpoint }, grants);
  const [before, after] = await Promise.all(
    [base, checkpoint].map((commit) => findRun(work, command, commit)),
  );
  return { before, after };
}

function protectedEdit({ path }: Edit): Found {
  const summary =
    "It is protected, and has changed. In the user's checkout that may be their own edit, so it was left.";
  return { kind: 'protected', path, summary };
}

function leftOut(path: string): Found {
  return {
    kind: 'left-out',
    path,
    summary: 'Git could not store it as it is in the workspace, so the result lacks that.',
  };
}

function openPlan(items: string[]): Found {
  return {
    kind: 'plan-open',
    path: '',
    summary: `The plan has ${plural(items.length, 'open item')}: ${items.join('; ')}`,
  };
}
