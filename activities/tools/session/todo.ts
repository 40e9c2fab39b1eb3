import * as z from 'zod';
import { isOpen } from '../../../workflows/protocol/effects.ts';
import { clip } from '../../../workflows/protocol/text.ts';
import { choiceFor, IGNORED, withSynonyms } from '../synonyms.ts';
import { sessionTool } from './context.ts';

const MAX_ITEMS = 100;
const ITEM_LENGTH = 200;

const item = withSynonyms(
  z.strictObject({ text: z.string().min(1), status: z.enum(['pending', 'active', 'done']) }),
  {
    ...{ content: 'text', step: 'text' },
    status: choiceFor('status', { in_progress: 'active', completed: 'done' }),
    ...{ activeForm: IGNORED, id: IGNORED, priority: IGNORED },
  },
);

export const todoTool = sessionTool({
  name: 'todo',
  description:
    'Replace your plan, which the user sees as your progress and which outlasts your context. Use it for work of more than a few steps, and update it as you go and before you finish.',
  input: z.strictObject({ items: z.array(item).max(MAX_ITEMS) }),
  synonyms: { todos: 'items', plan: 'items', explanation: IGNORED },
  claudeName: 'TodoWrite',
  category: 'think',
  readOnly: true,
  summary: ({ items }) => `todo: ${items.length - items.filter(isOpen).length} of ${items.length} done`,
  access: () => [],
  run({ items }) {
    const clipped = items.map(({ text, status }) => ({ text: clip(text, ITEM_LENGTH), status }));
    return Promise.resolve({ text: 'The plan is saved.', effect: { kind: 'plan', items: clipped } });
  },
});
