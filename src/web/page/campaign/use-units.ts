import { useMemo } from 'preact/hooks';
import type { Status } from '../../../../workflows/protocol/status.ts';
import { type Unit, UnitLog, type UnitNews } from '../../../client/unit-log.ts';
import { type Loaded, useRepeated } from '../hooks.ts';
import { get, sessionPath } from '../server.ts';

interface Feed {
  campaign: string;
  log: UnitLog;
  /** Undefined until the first answer. */
  cursor?: number;
  /** Rises when the log has said something of a unit. */
  revision: number;
}

/** That of the campaign last looked at, so that a change of tab does not read its log again. */
let lastFeed: Feed | undefined;

/** A campaign's units, kept up to date. Each poll reads and sends only what the log has gained. */
export function useUnits(status: Status): Loaded<Unit[]> {
  const feed = feedOf(status);
  const { error } = useRepeated(async (signal) => {
    const path = `${sessionPath(status.id)}/unit-news?cursor=${feed.cursor ?? 0}`;
    takeNews(feed, await get<UnitNews>(path, signal));
  }, feed);
  const asking = status.requests.map(({ session }) => session).join();
  const value = useMemo(
    () => (feed.cursor === undefined ? undefined : feed.log.units(status)),
    [feed, feed.revision, asking],
  );
  return { value, error };
}

function feedOf({ id, startedAt }: Status): Feed {
  // An id can be used again, for a campaign with another log.
  const campaign = `${id} ${startedAt}`;
  if (lastFeed?.campaign !== campaign) lastFeed = { campaign, log: new UnitLog(), revision: 0 };
  return lastFeed;
}

function takeNews(feed: Feed, news: UnitNews): void {
  if (feed.cursor === undefined || news.names || news.events.length > 0) feed.revision++;
  feed.log.add(news);
  feed.cursor = news.cursor;
}
