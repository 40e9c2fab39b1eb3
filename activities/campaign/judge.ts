import { rebuildIfMissing } from '../jobs/rebuild.ts';
import { operations } from '../jobs/runner.ts';
import { saveAuditor } from '../proof/audit.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { readAdvice } from '../store/notes.ts';

const ABOUT_THE_BRANCH =
  'This is the whole branch of a campaign, in which several agents and perhaps a script each did the task for their own units, written {unit}. Above all, check that the parts are consistent: one way of doing each thing, no helper made twice under different names, and nothing left half converted.';

export async function briefJudge(work: Work, input: InputOf<'briefJudge'>): OutcomeOf<'briefJudge'> {
  const { spec, store } = work;
  await rebuildIfMissing(work, input);
  // The landing workspace holds whatever was verified last.
  await operations(work)('restore', spec.workspace, input.checkpoint);
  const words = [spec.task, ...(await readAdvice(store, input.advice))];
  const child = { ...work, spec: { ...spec, campaign: undefined } };
  return { profile: await saveAuditor(child, input, { words, findings: [], question: ABOUT_THE_BRANCH }) };
}
