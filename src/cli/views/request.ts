import { ALLOW_ALL_EDITS, ALWAYS_ALLOW, wordingOf } from '../../../workflows/protocol/choices.ts';
import { summarizeRequest } from '../../../workflows/protocol/names.ts';
import type { Request } from '../../../workflows/protocol/status.ts';
import { plural } from '../../../workflows/protocol/text.ts';
import { type Text, belay, block, bold, diffLine, dim, joined, table, yellow } from '../text.ts';
import { clock } from './time.ts';

export function requestHeading(request: Request): Text {
  const { id, kind } = request;
  return [yellow('? '), bold(summarizeRequest(request)), dim(`  (${kind} request ${id})`)];
}

/** All that a person is asked to decide on. `id` is the session that they are looking at. */
export function requestView(id: string, request: Request): Text {
  const { session, unit, detail, whole, reason, tip, options = [], expiresAt } = request;
  const style = /^@@ /m.test(detail) ? diffLine : undefined;
  const lines = detail.split('\n').length;
  return joined(
    [
      requestHeading(request),
      detail !== '' && block(detail, yellow('  │ '), style),
      whole && ['  ', yellow('This is clipped. '), 'See all of it: ', belay('show', id, request.id)],
      // Say how long it was: blank lines could be used to scroll a dangerous start out of sight.
      lines > 20 && dim(`  That was ${plural(lines, 'line')}.`),
      ...options.map((option, at) => block(`${at + 1}. ${option}`)),
      session !== id && unit === undefined && dim(`  Asked by ${session}.`),
      reason && dim(block(`Why: ${reason}`)),
      tip && dim(block(tip)),
      expiresAt && dim(`  It is denied at ${clock(expiresAt)} unless someone answers.`),
    ],
    '\n',
  );
}

/** The commands that answer a request. */
export function answersView(id: string, request: Request): Text {
  const wording = wordingOf(request);
  const command = (decision: 'allow' | 'deny'): Text =>
    belay(decision === 'allow' ? 'approve' : 'deny', id, request.id);
  const messageFlag = (decision: 'allow' | 'deny'): Text =>
    wording.message?.decision === decision &&
    (request.kind === 'question' ? ' --message "…"' : dim(' [--message "…"]'));
  const rows: Text[][] = [];
  const add = (label: string, ...words: Text[]): number => rows.push([dim(`  ${label}`), words]);

  add(wording.allow, command('allow'), messageFlag('allow'));
  if (request.remember?.length)
    add(ALWAYS_ALLOW, command('allow'), ' --remember', dim(`  # ${rules(request)}`));
  if (request.offersAllEdits) add(ALLOW_ALL_EDITS, command('allow'), ' --all-edits');
  const totals = Object.keys(request.renewal ?? { usd: 0 }).map((limit) => ` --${limit} N`);
  if (request.kind === 'budget') add('Set a total', belay('budget', id), ...totals);
  add(wording.deny, command('deny'), messageFlag('deny'));
  return table(rows);
}

export function rules({ remember = [] }: Request): string {
  return remember.join(', ').replaceAll('\n', '\\n');
}
