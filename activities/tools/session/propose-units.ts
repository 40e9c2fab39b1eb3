import * as z from 'zod';
import type { ListedUnit } from '../../../workflows/protocol/campaign.ts';
import { PLANNER } from '../../session/roles.ts';
import { rootOf } from '../../store/ledger.ts';
import { NOTE_LIMITS } from '../../store/notes.ts';
import { PROPOSALS, UNITS_A_PAGE, saveList, type Proposal } from '../../store/units.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { ToolError } from '../tool.ts';
import { sessionTool } from './context.ts';

const unit = z.strictObject({
  name: z.string().regex(/^[^\0\n]{1,200}$/, 'must be one line of at most 200 characters'),
  detail: z.string().max(10_000).optional().describe("What the unit's agent needs to know"),
  files: z
    .array(z.string().min(1).max(1000))
    .max(200)
    .optional()
    .describe('The files or folders that it is expected to change, from the top of the repository'),
  after: z.array(z.string()).optional().describe('Names of the units that must land first'),
});

export const proposeUnitsTool = sessionTool({
  name: 'propose_units',
  description:
    'Propose the units of the campaign, for the user to approve. It replaces any earlier proposal.',
  input: z.strictObject({
    units: z.array(unit).min(1).max(UNITS_A_PAGE),
    conventions: z
      .string()
      .max(NOTE_LIMITS.conventions)
      .optional()
      .describe(
        `What every unit must do alike, such as the names and paths of shared helpers. At most ${NOTE_LIMITS.conventions} characters.`,
      ),
  }),
  offered: (spec) => spec.kind === 'unit' && spec.role?.name === PLANNER.name,
  toolsets: ['planning'],
  readOnly: true,
  summary: ({ units }) => `propose ${units.length} units`,
  access: () => [],
  async run({ units, conventions = '' }, { work }) {
    const { store, session } = work;
    await store.put<Proposal>(PROPOSALS, rootOf(session), {
      ...(await saveList(store, inOrder(units))),
      conventions: maskSecrets(conventions, work.secrets()).trim() || undefined,
      planner: session.id,
    });
    return { text: 'The proposal is saved. The user sees it when you finish.' };
  },
});

/** Puts each unit after those that it depends on. */
function inOrder(units: z.infer<typeof unit>[]): ListedUnit[] {
  const byName = new Map(units.map((one) => [one.name, one]));
  if (byName.size < units.length) throw new ToolError('Two units have the same name.');
  const ordered: ListedUnit[] = [];
  const place = (name: string, path: string[]): number => {
    const placed = ordered.findIndex((one) => one.name === name);
    if (placed >= 0) return placed;
    const found = byName.get(name);
    if (!found) throw new ToolError(`${path.at(-1)} comes after ${name}, which is not a unit.`);
    if (path.includes(name))
      throw new ToolError(`These depend on each other: ${[...path, name].join(', ')}.`);
    const after = [...new Set(found.after)].map((other) => place(other, [...path, name]));
    return ordered.push({ name, after, detail: found.detail, files: found.files }) - 1;
  };
  for (const { name } of units) place(name, []);
  return ordered;
}
