import * as z from 'zod';
import { TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { sessionTool } from './context.ts';

export const askTool = sessionTool({
  name: 'ask',
  description:
    'Ask the user a question and wait, perhaps for hours. Only for a choice that is theirs and costly to get wrong; otherwise decide, and say so in your report.',
  input: z.strictObject({
    question: z.string().min(1).max(TEXT_LIMITS.detail),
    options: z.array(z.string().min(1).max(300)).max(10).optional(),
  }),
  claudeName: 'AskUserQuestion',
  // The calls after it must wait for the answer.
  readOnly: false,
  summary: ({ question }) => `ask: ${question}`,
  access: () => [],
  waits: () => true,
  run: ({ question, options = [] }) =>
    Promise.resolve({ text: '', effect: { kind: 'question', question, options } }),
});
