import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { operations } from '../../jobs/runner.ts';
import { readableDiff } from '../../proof/readable-diff.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

/** More than this is asked for by path. Of a long result, the model reads on in the saved output. */
const LONGEST_DIFF = 2_000_000;

export const diffTool = sessionTool({
  name: 'diff',
  description: 'Show all the work so far as a diff against its base, committed or not, new files included.',
  input: z.strictObject({
    paths: z
      .array(z.string().min(1))
      .max(100)
      .optional()
      .describe('Only these files or folders, from the top'),
    stat: z.boolean().optional().describe('Only list the files'),
  }),
  synonyms: { path: z.string().transform((path) => ({ paths: [path] })) },
  offered: ({ role }) => role?.readOnly === true,
  category: 'read',
  toolsets: ['research', 'audit'],
  readOnly: true,
  summary: ({ paths = [] }) => ['diff', ...paths].join(' '),
  access: () => [],
  async run({ paths, stat }, { work, files }) {
    const { workspace, role } = work.spec;
    if (paths?.some((path) => isAbsolute(path) || path.split('/').includes('..')))
      throw new ToolError('Give paths from the top of the repository, such as src/a.ts.');
    // An auditor judges the checkpoint that will be delivered, whatever has become of the files since.
    const checkpoint = role?.audits
      ? files.checkpoint
      : await operations(work)('currentTree', workspace, files.checkpoint);
    const { text, clipped } = await readableDiff(
      work,
      { ...files, checkpoint },
      { paths, stat, limit: LONGEST_DIFF },
    );
    return { text: clipped ? `${text}[The diff goes on. Ask for the rest by path.]` : text || 'No changes.' };
  },
});
