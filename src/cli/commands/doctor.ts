import type { Command } from 'commander';
import { openContext } from '../../client/client.ts';
import type { Context } from '../../client/context.ts';
import type { Finding } from '../../client/health.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { terminalOptions } from '../connect.ts';
import { EXIT } from '../exit.ts';
import { out } from '../output.ts';
import { type Text, cyan, green, red, yellow } from '../text.ts';

const MARKS = { ok: green('✓'), warning: yellow('!'), failed: red('✗') };
const STAGE_WIDTH = 13;

interface Flags extends JsonFlag {
  repo?: string;
  prompt?: boolean;
}

export function doctor(program: Command): void {
  define(program, 'doctor', 'check each thing that a session needs, and say how to fix it')
    .option('--repo <dir>', 'the repository (default: this one)')
    .option('--prompt', 'print the system prompt that a session here would get')
    .action(async (flags: Flags) => {
      const context = await openContext(terminalOptions);
      try {
        await (flags.prompt ? printPrompt : printHealth)(context, flags);
      } finally {
        await context.link.close();
        await context.store.close();
      }
    });
}

async function printHealth(context: Context, { repo = '.', json }: Flags): Promise<void> {
  const { checkHealth } = await import('../../client/health.ts');
  const findings = await checkHealth(context, repo);
  const ok = findings.every(({ result }) => result !== 'failed');
  if (!ok) process.exitCode = EXIT.error;
  if (json) out.json({ ok, findings });
  else out.print(...findings.map(findingView));
}

async function printPrompt(context: Context, { repo = '.', json }: Flags): Promise<void> {
  const { draftSpec } = await import('../../launch/draft.ts');
  const { renderPrompt } = await import('../../../activities/conversation/prompt/render.ts');
  const prompt = await renderPrompt(
    await draftSpec({ id: 'preview', task: 'Preview', repo, options: {} }, context),
  );
  if (json) out.json({ prompt });
  else out.print(prompt);
}

function findingView({ stage, result, detail, mend }: Finding): Text {
  const margin = `\n  ${' '.repeat(STAGE_WIDTH)}`;
  return [
    MARKS[result],
    ' ',
    stage.padEnd(STAGE_WIDTH),
    detail.replaceAll('\n', margin),
    mend && [margin, cyan(mend)],
  ];
}
