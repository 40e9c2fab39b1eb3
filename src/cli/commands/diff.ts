import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { type JsonFlag, define } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { out } from '../output.ts';
import { block, diffLine } from '../text.ts';

export function diff(program: Command): void {
  define(
    program,
    'diff <id> [paths...]',
    'show what a session has changed so far',
    'belay diff fix-tests --stat',
    'belay diff fix-tests src/ | git apply     # paths count from the top of the repository',
  )
    .option('--stat', 'only count the changes in each file')
    .action((id: string, paths: string[], { stat, json }: JsonFlag & { stat?: boolean }) =>
      withSession(id, async (session) => {
        const patch = Readable.from(session.diff({ stat, paths }));
        if (json) return out.json({ diff: await text(patch) });
        // A program that reads a patch needs its exact bytes.
        if (!process.stdout.isTTY) return pipeline(patch, process.stdout, { end: false });
        const whole = await text(patch);
        out.print(whole ? block(whole.replaceAll('\r\n', '\n'), '', diffLine) : 'No changes.');
      }),
    );
}
