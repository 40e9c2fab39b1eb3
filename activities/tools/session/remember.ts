import * as z from 'zod';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { operations } from '../../jobs/runner.ts';
import { factText, learn } from '../../knowledge/memory/facts.ts';
import { openMemory } from '../../knowledge/memory/open.ts';
import { rootOf } from '../../store/ledger.ts';
import { addFact } from '../../store/notes.ts';
import { messageOf } from '../../system/errors.ts';
import { readEdits } from '../../workspace/tree-files.ts';
import { ToolError } from '../tool.ts';
import { sessionTool, type SessionContext } from './context.ts';

const LONGEST_UNIT_NAME = 200;

const input = z.strictObject({
  fact: z.string(),
  replaces: z.string().optional().describe('Id of a fact that it contradicts'),
});
type Input = z.infer<typeof input>;

export const rememberTool = sessionTool({
  name: 'remember',
  description:
    "Keep one lasting fact for later sessions in this repository, such as a user's correction or a trap. Not progress, nor what the code says.",
  descriptionFor: ({ kind }) =>
    kind === 'unit'
      ? "Add one fact to the campaign's notes, which the other units get at their next step. Use it as soon as you decide on a helper (give its name and path) or a convention that they must share, or find a trap. Not progress."
      : undefined,
  input,
  offered: ({ kind, settings, role }) => (kind === 'unit' || settings.memory) && !role,
  readOnly: true,
  summary: ({ fact }) => `remember: ${fact}`,
  access: () => [],
  async run(given, context) {
    const keep = context.work.spec.kind === 'unit' ? addToNotes : addToMemory;
    return { text: await keep(given, context) };
  },
});

async function addToNotes({ fact, replaces }: Input, { work }: SessionContext): Promise<string> {
  const { store, session, spec } = work;
  const text = await orRefuse(() => factText(fact, work.secrets()));
  const id = await addFact(store, rootOf(session), {
    text,
    unit: oneLine(spec.variables?.BELAY_UNIT ?? spec.task, LONGEST_UNIT_NAME),
    session: session.id,
    replaces: replaces ? Number(replaces) : undefined,
  });
  return `Added to the campaign's notes as ${id}.`;
}

async function addToMemory({ fact, replaces }: Input, { work, files }: SessionContext): Promise<string> {
  const { workspace } = work.spec;
  const memory = openMemory(work, workspace.repo);
  const now = await operations(work)('currentTree', workspace, files.checkpoint);
  const lesson = {
    text: fact,
    source: `session ${work.session.id}`,
    replaces: replaces ? [replaces] : [],
    edits: await readEdits(workspace.repo, files.base, now),
  };
  const { id } = await orRefuse(() => learn(memory, lesson, work.secrets()));
  return `Remembered as ${id}.`;
}

async function orRefuse<T>(attempt: () => T | Promise<T>): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    throw new ToolError(`Not remembered. ${messageOf(error)}`);
  }
}
