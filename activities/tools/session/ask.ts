import * as z from 'zod';
import { TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { sessionTool } from './context.ts';

const labelledOption = z
  .strictObject({ label: z.string(), description: z.string().optional() })
  .transform(({ label, description }) => (description ? `${label}: ${description}` : label));

/** A question as Claude Code puts it. Its header is only a caption, and an answer here is free text. */
const claudeQuestion = z
  .strictObject({
    question: z.string(),
    header: z.string().optional(),
    options: z.array(z.union([z.string(), labelledOption])).optional(),
    multiSelect: z.boolean().optional(),
  })
  .transform(({ question, options, multiSelect }) => ({
    question: multiSelect ? `${question} (You may name several.)` : question,
    options,
  }));

export const askTool = sessionTool({
  name: 'ask',
  description:
    'Ask the user a question and wait, perhaps for hours. Only for a choice that is theirs and costly to get wrong; otherwise decide, and say so in your report.',
  input: z.strictObject({
    question: z.string().min(1).max(TEXT_LIMITS.detail),
    options: z.array(z.string().min(1).max(300)).max(10).optional(),
  }),
  synonyms: {
    questions: z.tuple([claudeQuestion], 'Make one call for each question').transform(([only]) => only),
  },
  claudeName: 'AskUserQuestion',
  // The calls after it must wait for the answer.
  readOnly: false,
  summary: ({ question }) => `ask: ${question}`,
  access: () => [],
  waits: () => true,
  run: ({ question, options = [] }) =>
    Promise.resolve({ text: '', effect: { kind: 'question', question, options } }),
});
