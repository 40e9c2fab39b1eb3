import { describeProof } from '../../../workflows/protocol/proof.ts';
import { TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { plural } from '../../../workflows/protocol/text.ts';
import type { InputOf, OutcomeOf, Work } from '../../session/work.ts';
import { openRequestsIn, userInputIn } from '../../store/transcript/chain.ts';
import { readResult, storeDetail, storeResult } from '../../store/transcript/results.ts';
import { commitMessage } from '../../workspace/commit-message.ts';
import { branchName, diff, diffstat, unresolvedConflicts } from '../../workspace/index.ts';
import { withOthers } from '../../workspace/intake.ts';
import { rebuildIfMissing } from '../rebuild.ts';
import { operations } from '../runner.ts';

const PATHS_NAMED = 50;

export async function storeAnswer(work: Work, { text }: InputOf<'storeAnswer'>): OutcomeOf<'storeAnswer'> {
  return { stored: (await storeResult(work, { text })).stored };
}

export async function inspect(work: Work, input: InputOf<'inspect'>): OutcomeOf<'inspect'> {
  const { workspace, settings } = work.spec;
  const operate = operations(work);
  await rebuildIfMissing(work, input);
  const restored =
    settings.protect.length > 0
      ? await operate(
          'restoreProtected',
          workspace,
          await withOthers(workspace.repo, input.base, input.takenIn),
          settings.protect,
        )
      : [];
  const { checkpoint, notes } = await operate(
    'takeCheckpoint',
    workspace,
    input.checkpoint,
    'Before the checks',
  );
  for (const text of notes) work.log.note(text, 'warning');
  const conflicts = await unresolvedConflicts(workspace.repo, checkpoint, input.conflicts);
  return { checkpoint, restored: restored.slice(0, PATHS_NAMED), conflicts };
}

export async function describeChanges(
  work: Work,
  { base, checkpoint, proof }: InputOf<'describeChanges'>,
): OutcomeOf<'describeChanges'> {
  const { repo } = work.spec.workspace;
  const [{ files, insertions, deletions }, stat, patch] = await Promise.all([
    diffstat(repo, base, checkpoint),
    diff(repo, base, checkpoint, { stat: true, limit: TEXT_LIMITS.detail / 2 }),
    diff(repo, base, checkpoint),
  ]);
  const rest = patch.clipped ? '\n[The diff goes on. `belay diff` shows all of it.]' : '';
  const summary = `Review the result: ${plural(files, 'file')} changed, +${insertions} -${deletions}`;
  const lead = proof
    ? `${describeProof(proof)
        .map(({ text }) => text)
        .join('\n')}\n\n`
    : '';
  return { summary, ...(await storeDetail(work, `${lead}${stat.text}\n${patch.text}${rest}`)) };
}

export async function commit(work: Work, input: InputOf<'commit'>): OutcomeOf<'commit'> {
  const [chain, answer] = await Promise.all([
    input.head ? work.transcripts.read(input.head) : undefined,
    readResult(work.store, input.answer),
  ]);
  const [task = work.spec.task] = chain ? openRequestsIn(userInputIn(chain)) : [];
  const message = commitMessage({
    task: input.isMerge ? `Merge new commits into ${branchName(work.spec.workspace.id)}` : task,
    account: input.isMerge ? '' : answer.text,
    session: work.session.id,
    template: work.spec.settings.commit.subject,
  });
  const { note, tip, checkpoint } = await operations(work)(
    'commitResult',
    work.spec.workspace,
    input.checkpoint,
    message,
    input.parents,
  );
  if (note) work.log.note(note, 'warning');
  return { notice: note, commit: tip, checkpoint };
}
