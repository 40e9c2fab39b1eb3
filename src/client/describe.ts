import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Context } from './context.ts';
import { readLog } from './events.ts';
import { renderReport, type Audience } from './report.ts';
import { unitsOf } from './units.ts';
import { changesOf } from './work.ts';

/** The report. It needs only the store and git, so a worker can make it too. */
export async function describeWork(
  context: Pick<Context, 'home' | 'store'>,
  record: Pick<SessionRecord, 'ref' | 'status'>,
  audience?: Audience,
): Promise<string> {
  return renderReport(
    record.status,
    await changesOf(context, record),
    await readLog(context.store, record.ref.uuid),
    await unitsOf(context.store, record),
    audience,
  );
}
