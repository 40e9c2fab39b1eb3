import type { Command } from 'commander';
import type { MergeStyle } from '../../../activities/workspace/merge.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { EXIT } from '../exit.ts';
import { err, out } from '../output.ts';
import { belay, block, red } from '../text.ts';

export function report(program: Command): void {
  define(program, 'report <id>', 'print the proof, the task and the change as Markdown').action(
    (id: string, { json }: JsonFlag) =>
      withSession(id, async (session) => {
        const markdown = await session.report();
        if (json) out.json({ id: session.id, markdown });
        else out.write(markdown);
      }),
  );
}

export function merge(program: Command): void {
  define(program, 'merge <id>', 'take the finished work into your current branch')
    .option('--squash', 'as one commit')
    .option('-m, --message <text>', 'the message of the commit; it rules out a fast-forward')
    .action((id: string, { json, squash, message }: JsonFlag & MergeStyle) =>
      withSession(id, async (session) => {
        const merged = await session.merge({ squash, message, into: '.' });
        if (json) out.json(merged);
        if (merged.kind === 'conflict') {
          process.exitCode = EXIT.error;
          err.print(
            [red('error: '), 'Nothing was merged, because these files conflict:'],
            block(merged.paths.join('\n')),
            ['Have the agent resolve that, then merge again: ', belay('sync', session.id)],
          );
        } else if (!json) {
          const outcome =
            merged.kind === 'merged'
              ? `Merged as ${merged.commit.slice(0, 10)}.`
              : 'You have this work already.';
          out.print([outcome, ' Free the workspace: ', belay('rm', session.id)]);
        }
      }),
    );
}

export function rm(program: Command): void {
  define(program, 'rm <id>', "free an ended session's workspace; its record and branch stay").action(
    (id: string, { json }: JsonFlag) =>
      withSession(id, async (session) => {
        await session.remove();
        if (json) out.json({ id: session.id, removed: true });
        else out.print(`Freed the workspace of ${session.id}. Its branch, checkpoints and log stay.`);
      }),
  );
}
