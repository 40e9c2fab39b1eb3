import type { Command } from 'commander';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { Client } from '../../client/client.ts';
import type { Session } from '../../client/session.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { Printer } from '../printer.ts';
import { dim, green, red, table } from '../text.ts';
import { clock } from '../views/time.ts';

type Decision = SessionEvent & { type: 'decision' };

interface Flags extends JsonFlag {
  decisions?: boolean;
  verbose?: boolean;
}

export function log(program: Command): void {
  define(
    program,
    'log <id>',
    'print what a session has done',
    'belay log fix-tests --decisions',
    `belay log fix-tests --json | jq 'select(.type == "tool-ended").summary'`,
  )
    .option('--decisions', 'list who allowed or denied what, children included')
    .option('-v, --verbose', 'show thinking, and results in full')
    .action((id: string, flags: Flags) =>
      withClient(async (client) => {
        const session = await client.session(id, { fromStore: true });
        if (flags.decisions) printDecisions(await decisionsOf(client, session), flags);
        else await printEvents(session, flags);
      }),
    );
}

async function printEvents(session: Session, { json, verbose }: Flags): Promise<void> {
  const printer = new Printer(out, { whole: verbose });
  for await (const event of session.events({ live: !json })) {
    if (json) out.json(event, { compact: true });
    else printer.print(event);
    await out.drained();
  }
}

async function decisionsOf(client: Client, root: Session): Promise<Decision[]> {
  const statuses = await client.list({ children: true });
  const family = new Set([root.id]);
  const decisions: Decision[] = [];
  // A set's iterator also visits what is added on the way.
  for (const id of family) {
    for (const status of statuses) if (status.parent === id) family.add(status.id);
    for await (const event of (await client.session(id)).events()) {
      if (event.type === 'decision') decisions.push(event);
    }
  }
  return decisions.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}

function printDecisions(decisions: Decision[], { json }: Flags): void {
  if (json) return decisions.forEach((event) => out.json(event, { compact: true }));
  if (decisions.length === 0) return out.print('Nobody has had to decide anything.');
  const rows = decisions.map(({ time, session, request, decision, by, message, remembered }) => [
    clock(time),
    oneLine(request.unit ?? session, Infinity),
    request.id,
    decision === 'allow' ? green('allowed') : red('denied'),
    oneLine(by, 60),
    [
      request.summary,
      remembered && dim(`  (always: ${oneLine(remembered.join(', '), 300)})`),
      message && dim(`  "${oneLine(message, 200)}"`),
    ],
  ]);
  out.print(
    table([['TIME', 'SESSION', 'REQUEST', 'DECISION', 'BY', 'WHAT'].map((name) => dim(name)), ...rows]),
  );
}
