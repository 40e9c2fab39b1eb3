import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Context } from './context.ts';
import { reader } from './events.ts';
import { renderReport } from './report.ts';
import { unitsOf } from './units.ts';
import { changesOf } from './work.ts';

/** The report. It needs only the store and git, so a worker can make it too. */
export async function describeWork(
  context: Pick<Context, 'home' | 'store'>,
  record: Pick<SessionRecord, 'ref' | 'status'>,
): Promise<string> {
  const log = [];
  for await (const event of reader(context.store, record.ref.uuid).onward()) log.push(event);
  return renderReport(
    record.status,
    await changesOf(context, record),
    log,
    await unitsOf(context.store, record),
  );
}
