import type { Command } from 'commander';
import { wordingOf } from '../../../workflows/protocol/choices.ts';
import { nameSession, summarizeRequest } from '../../../workflows/protocol/names.ts';
import type { Request } from '../../../workflows/protocol/status.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient, withSession } from '../connect.ts';
import { out } from '../output.ts';
import { dim, green, joined, red } from '../text.ts';
import { answersView, requestView, rules } from '../views/request.ts';
import { ago } from '../views/time.ts';

interface Flags extends JsonFlag {
  message?: string;
  remember?: boolean;
  allEdits?: boolean;
}

export function inbox(program: Command): void {
  define(program, 'inbox', 'list the open requests of all sessions').action(({ json }: JsonFlag) =>
    withClient(async (client) => {
      const requests = await client.inbox();
      if (json) return out.json(requests);
      const views = requests.map((request) => {
        const { session, openedAt } = request;
        const heading = [nameSession(request), dim(` · asked ${ago(openedAt)}`)];
        return joined([heading, requestView(session, request), answersView(session, request)], '\n');
      });
      out.print(views.length > 0 ? joined(views, '\n\n') : 'Nothing needs you.');
    }),
  );
}

export function show(program: Command): void {
  define(program, 'show <id> [request]', 'print an open request whole').action(
    (id: string, wanted: string | undefined, { json }: JsonFlag) =>
      withSession(id, async (session) => {
        const request = await session.request(wanted);
        if (json) out.json(request);
        else out.print(requestView(session.id, request), answersView(session.id, request));
      }),
  );
}

export function approve(program: Command): void {
  define(
    program,
    'approve <id> [request]',
    'allow a request',
    'belay approve fix-tests                  # when only one is open',
    'belay approve fix-tests q7mx --remember',
  )
    .option('-m, --message <text>', 'words for the agent, or the answer to its question')
    .option('--remember', 'allow this narrow kind of call for the rest of the session')
    .option('--all-edits', 'on an edit: allow edits for the rest of the session')
    .action((id: string, wanted: string | undefined, { json, message, remember, allEdits }: Flags) =>
      withSession(id, async (session) => {
        const request = await session.approve({ request: wanted, message, remember, allEdits });
        if (json) return out.json({ request, decision: 'allow' });
        out.print(
          [green(`${wordingOf(request).done.allow}: `), summarizeRequest(request)],
          describeGrant(request, { remember, allEdits }),
        );
      }),
    );
}

export function deny(program: Command): void {
  define(program, 'deny <id> [request]', 'refuse a request', 'belay deny fix-tests -m "use pnpm, not npm"')
    .option('-m, --message <text>', 'tell the agent why, or what to do instead')
    .action((id: string, wanted: string | undefined, { json, message }: Flags) =>
      withSession(id, async (session) => {
        const request = await session.deny({ request: wanted, message });
        if (json) out.json({ request, decision: 'deny' });
        else out.print([red(`${wordingOf(request).done.deny}: `), summarizeRequest(request)]);
      }),
    );
}

function describeGrant(request: Request, { remember, allEdits }: Flags): string | undefined {
  if (allEdits && request.offersAllEdits) return 'Also allowed from now on: all edits';
  if (!remember)
    return allEdits ? 'This request does not offer all edits, so only it was allowed.' : undefined;
  return rules(request)
    ? `Also allowed from now on: ${rules(request)}`
    : 'This kind of request cannot be remembered.';
}
