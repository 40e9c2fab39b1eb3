import type { Command } from 'commander';
import { plural } from '../../../workflows/protocol/text.ts';
import type { CampaignNotes } from '../../client/notes.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withSession } from '../connect.ts';
import { out } from '../output.ts';
import { type Text, block, bold, diffLine, dim, joined } from '../text.ts';

export function notes(program: Command): void {
  define(program, 'notes <id>', "show what a campaign's units share").action(
    (id: string, { json }: JsonFlag) =>
      withSession(id, async (session) => {
        const shared = await session.notes();
        if (json) out.json(shared);
        else out.print(describeNotes(shared));
      }),
  );
}

function describeNotes({ conventions, messages, facts, dropped, example }: CampaignNotes): Text {
  const sections = [
    section("The planner's conventions", conventions ? [block(conventions)] : []),
    section(
      'What people said',
      messages.map((text) => block(text, '  > ')),
    ),
    section('What units remembered', [
      ...(dropped > 0 ? [dim(`  Dropped for lack of room: ${plural(dropped, 'older note')}.`)] : []),
      ...facts.map(({ id, unit, text }) => block(`${unit}: ${text}`, `  ${id}. `)),
    ]),
    example &&
      section(`An example: ${example.clipped ? 'the start of ' : ''}the change to ${example.unit}`, [
        block(example.diff, '  ', diffLine),
      ]),
  ].filter(Boolean);
  return sections.length > 0 ? joined(sections, '\n\n') : 'The campaign has no notes yet.';
}

function section(heading: string, lines: Text[]): Text {
  return lines.length > 0 && joined([bold(heading), ...lines], '\n');
}
