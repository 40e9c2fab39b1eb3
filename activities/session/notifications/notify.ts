import { ApplicationFailure, activityInfo } from '@temporalio/activity';
import type { Notice } from '../../../workflows/protocol/notice.ts';
import { getRecord } from '../../store/sessions.ts';
import type { Store } from '../../store/store.ts';
import { splitEnvironment } from '../../system/environment.ts';
import { loadEnvironment } from '../environments.ts';
import { EventLog } from '../event-log.ts';
import { readSpec } from '../spec.ts';
import { localOrigin, readWebApp, webPort } from '../web-app.ts';
import type { InputOf, Services } from '../work.ts';
import { post, run } from './channels.ts';
import { compose } from './message.ts';

/** A failure that has lasted this many attempts is no hiccup, and is worth a line in the session's log. */
const WARN_AT_ATTEMPT = 3;

/** One attempt to deliver a notice by one channel. */
export async function notify(
  { home, store, secrets }: Pick<Services, 'home' | 'store' | 'secrets'>,
  { notice, channel }: InputOf<'notify'>,
): Promise<void> {
  const { attempt } = activityInfo();
  if (attempt > 1 && (await isAnswered(store, notice))) return;
  const spec = await readSpec(store, notice.session.spec);
  const { [channel]: target, uiUrl } = spec.settings.notify;
  if (!target) return;
  const message = compose(notice, uiUrl ?? readWebApp(home)?.publicUrl ?? localOrigin(webPort(home)));
  try {
    if (channel === 'webhook') return await post(target, message);
    const env = await loadEnvironment(home, spec);
    await run(target, message, { env, secrets: [...secrets(), ...splitEnvironment(env, []).secrets] });
  } catch (error) {
    if (error instanceof ApplicationFailure && (error.nonRetryable || attempt === WARN_AT_ATTEMPT)) {
      const next = error.nonRetryable ? `Check notify.${channel} in the config.` : 'Belay keeps trying.';
      const log = new EventLog(store, notice.session, notice.id);
      log.note(`A notification was not delivered. ${error.message} ${next}`, 'warning');
      await log.flush();
    }
    throw error;
  }
}

/** A record from before the request opened says nothing of it. */
async function isAnswered(store: Store, notice: Notice): Promise<boolean> {
  if (notice.type !== 'request') return false;
  const { id, openedAt } = notice.request;
  const status = (await getRecord(store, notice.session.id))?.status;
  return (
    status !== undefined && status.updatedAt > openedAt && status.requests.every((open) => open.id !== id)
  );
}
