import type { Command } from 'commander';
import { openContext } from '../../client/client.ts';
import type { Context } from '../../client/context.ts';
import type { Finding } from '../../client/findings.ts';
import { define, type JsonFlag } from '../arguments.ts';
import { terminalOptions } from '../connect.ts';
import { EXIT } from '../exit.ts';
import { out } from '../output.ts';
import { cyan, green, red, yellow, type Text } from '../text.ts';

const MARKS = { ok: green('✓'), warning: yellow('!'), failed: red('✗') };
const STAGE_WIDTH = 13;

interface Flags extends JsonFlag {
  repo?: string;
  prompt?: boolean;
  model?: string | true;
}

export function doctor(program: Command): void {
  define(program, 'doctor', 'check each thing that a session needs, and say how to fix it')
    .option('--repo <dir>', 'the repository (default: this one)')
    .option('--model [name]', 'try the model instead, with two small requests that cost a little')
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

async function printHealth(context: Context, { repo = '.', json, model }: Flags): Promise<void> {
  const findings = model
    ? await (
        await import('../../client/model-check.ts')
      ).checkModel(context, repo, model === true ? undefined : model)
    : await (await import('../../client/health.ts')).checkHealth(context, repo);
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
    context.home,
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
