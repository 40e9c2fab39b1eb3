import * as z from 'zod';
import type { StepFiles } from '../../../workflows/protocol/session.ts';
import { oneLine, someOf } from '../../../workflows/protocol/text.ts';
import { operations } from '../../jobs/runner.ts';
import type { Work } from '../../session/work.ts';
import { readSteps } from '../../store/sessions.ts';
import type { Root } from '../../store/transcript/chain.ts';
import { groupBy } from '../../system/group-by.ts';
import { diff } from '../../workspace/changes.ts';
import { nestedChanges } from '../../workspace/nested-changes.ts';
import type { Undo, UndoPlan } from '../../workspace/undo.ts';
import { wholeNumber } from '../files/paths.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { sessionTool } from './context.ts';

const STEPS_LISTED = 15;
const SUMMARY_CHARACTERS = 100;
const PATHS_NAMED = 30;
const LONGEST_DIFF = 2_000_000;
const VERBS: Partial<Record<string, string>> = { A: 'Brought back', D: 'Deleted' };

export const undoTool = sessionTool({
  name: 'undo',
  description:
    'Put all files back as they were after an earlier step, such as the last green one. 0 is the start. The conversation stays.',
  input: z.strictObject({ step: wholeNumber(0) }),
  offered: ({ role }) => !role?.readOnly,
  category: 'edit',
  ruleKind: 'edit',
  changesFiles: true,
  readOnly: false,
  summary: ({ step }) => `undo to step ${step}`,
  access: () => [{ kind: 'write', path: '.' }],

  async run({ step }, { work, files, unsavedSteps }) {
    const steps: StepFiles[] = [...(await readSteps(work.store, work.session.uuid)), ...unsavedSteps];
    const target = steps.findLast((one) => one.step === step);
    if (!target) throw new ToolError(`No step ${step} has ended. You can go back to:\n${listSteps(steps)}`);
    const { takenIn } = steps.at(-1) ?? target;
    if (target.takenIn !== takenIn) {
      const since = listSteps(steps.filter((one) => one.takenIn === takenIn));
      throw new ToolError(`That would undo commits that others have added. You can go back to:\n${since}`);
    }

    // The plan is kept under the call's key, so a retry and an approval both find the one that was begun or shown.
    const { workspace } = work.spec;
    const { base, checkpoint, conflicts = [] } = target;
    const plan = await operations(work)('planUndo', workspace, files, { base, checkpoint });
    if (plan.kind !== 'ready') {
      const sinceSync = steps.filter((one) => one.base === files.base);
      throw new ToolError(explainRefusal(plan, sinceSync));
    }
    const undone = await nestedChanges(workspace.repo, plan.from, plan.to);
    const kept = sentence("Left alone, since the changes may be the user's", plan.kept);
    if (undone.length === 0) return { text: lines(`There is nothing to undo since step ${step}.`, kept) };

    const text = lines(
      `Your files are back at step ${step}${base === files.base ? '' : ', with the commits that the base has gained since'}.`,
      ...[...groupBy(undone, ({ status }) => VERBS[status] ?? 'Changed')].map(([verb, group]) =>
        sentence(
          verb,
          group.map(({ path }) => path),
        ),
      ),
      kept,
      sentence('No step holds what had changed since the last one in', plan.unsaved),
      `To reverse this, undo to step ${steps.at(-1)?.step}.`,
    );
    const result: ToolResult = {
      text,
      // The markers of a sync may come back with the files, and must not be delivered.
      effect: conflicts.length > 0 ? { kind: 'conflicts', paths: conflicts } : undefined,
    };
    return {
      text,
      operation: {
        paths: undone.map(({ path }) => path),
        preview: () => previewUndo(work, plan),
        apply: () => applyUndo(work, plan, result),
      },
    };
  },
});

/** A chain that an earlier version began has no such tool, and its model no use for the numbers of steps. */
export function canUndo({ tools }: Pick<Root, 'tools'>): boolean {
  return tools.some((tool) => tool.name === undoTool.name);
}

/** The first step and the latest that changed files, a line for each. Any other has the files of the one before it. */
export function listSteps(steps: StepFiles[]): string {
  const changing = steps.filter(({ checkpoint }, index) => checkpoint !== steps[index - 1]?.checkpoint);
  const listed = changing.map(({ step, summary }) => `${step}: ${oneLine(summary, SUMMARY_CHARACTERS)}`);
  const omitted = listed.length - STEPS_LISTED;
  if (omitted > 1) listed.splice(1, omitted, `(${omitted} more)`);
  return listed.join('\n');
}

async function applyUndo(work: Work, { from, to }: Undo, result: ToolResult): Promise<ToolResult> {
  const outcome = await operations(work)('applyUndo', work.spec.workspace, { from, to });
  if (outcome.kind === 'stale')
    throw new ToolError(
      `Nothing was undone: ${name(outcome.paths)} changed meanwhile. Look, then call again.`,
    );
  const unignored = sentence('No longer ignored, so now part of your work', outcome.unignored);
  return { ...result, text: lines(result.text, unignored) };
}

async function previewUndo({ spec }: Work, { from, to }: Undo): Promise<string> {
  const { text, clipped } = await diff(spec.workspace.repo, from, to, { limit: LONGEST_DIFF });
  if (!clipped) return text;
  const stat = await diff(spec.workspace.repo, from, to, { stat: true });
  return `${stat.text}\n${text}[The diff is too long to show whole.]`;
}

function explainRefusal(
  { kind, paths }: Exclude<UndoPlan, { kind: 'ready' }>,
  sinceSync: StepFiles[],
): string {
  if (kind === 'clash')
    return `Nothing was undone: the user has changed ${name(paths)} too. Take your own changes back by editing.`;
  return lines(
    `Nothing was undone: the work of that step conflicts in ${name(paths)} with commits that the base has gained since.`,
    sinceSync.length > 0 ? `You can go back to:\n${listSteps(sinceSync)}` : '',
  );
}

/** Empty if there are no paths. */
function sentence(lead: string, paths: string[]): string {
  return paths.length > 0 ? `${lead}: ${name(paths)}` : '';
}

function name(paths: string[]): string {
  return someOf(
    paths.map((path) => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path)),
    PATHS_NAMED,
  );
}

function lines(...parts: string[]): string {
  return parts.filter(Boolean).join('\n');
}
