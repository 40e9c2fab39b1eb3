import * as z from 'zod';
import { millisecondsFor } from '../synonyms.ts';
import { sessionTool } from './context.ts';

const LONGEST_SLEEP_S = 30 * 86_400;

export const sleepTool = sessionTool({
  name: 'sleep',
  description: 'Wait, at no cost, for something outside the workspace. A message from the user wakes you.',
  input: z.strictObject({ seconds: z.number().positive().max(LONGEST_SLEEP_S) }),
  synonyms: { duration_ms: millisecondsFor('seconds') },
  // The calls after it must not run beside it.
  readOnly: false,
  summary: ({ seconds }) => `sleep ${seconds} s`,
  access: () => [],
  waits: () => true,
  run: ({ seconds }) => Promise.resolve({ text: '', effect: { kind: 'sleep', seconds } }),
});
