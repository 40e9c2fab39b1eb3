import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { recorded } from '../../session/once.ts';
import type { Work } from '../../session/work.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { type SessionTool, sessionTool } from '../session/context.ts';
import type { ToolResult } from '../tool.ts';
import { sourceOf } from './sources.ts';
import type { UnansweredCall, ExternalTool, Input } from './types.ts';

/** Lets the permission pipeline treat an external tool like any other. */
export function asSessionTool(tool: ExternalTool): SessionTool {
  return sessionTool({
    name: tool.fullName,
    description: tool.offer.description,
    // The tool checks its own input, against a schema that may say more than the model was shown.
    input: z.record(z.string(), z.unknown()),
    externalSchema: tool.offer.input_schema,
    readOnly: false,
    summary: (input) => `${tool.fullName} ${JSON.stringify(input)}`,
    access: () => [{ kind: 'external', tool: tool.fullName }],
    // Hooks run after the call and before the activity's own record, so the result needs one of its own.
    run: (input, { work }) =>
      recorded(work, `${work.key}-result`, async () => {
        const result = await callOnce(work, tool, input);
        return { ...result, text: maskSecrets(result.text, work.secrets()) };
      }),
  });
}

/** Sends the call at most once, unless the tool has declared that repeating it is harmless. */
async function callOnce(work: Work, tool: ExternalTool, input: Input): Promise<ToolResult> {
  const source = await sourceOf(tool.origin);
  const attempt = randomUUID();
  // Of all attempts, on however many workers, only one finds its own id in the record.
  const isFirst = (await recorded(work, `${work.key}-intent`, () => Promise.resolve(attempt))) === attempt;
  if (!isFirst && !tool.repeatable) return describeUnanswered(tool, 'The worker that made it stopped.');

  const send = (): Promise<ToolResult | UnansweredCall> => source.call(work, tool, input);
  let outcome = await send();
  if ('why' in outcome && outcome.worthRetrying && tool.repeatable) outcome = await send();
  return 'why' in outcome ? describeUnanswered(tool, outcome.why) : outcome;
}

function describeUnanswered({ repeatable }: ExternalTool, why: string): ToolResult {
  const advice = repeatable
    ? 'It is safe to make again.'
    : 'Its outcome is unknown: it may have had all, part or none of its effect. Check before you make it again.';
  return { text: `The call was cut off. ${why}\n${advice}`, isError: true };
}
