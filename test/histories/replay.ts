import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

// A replay that fails says so in its result.
Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { forward: {} } },
});

/** The events that record what a workflow sent, by the name of their attributes. */
const SENDING =
  /^(activityTaskScheduled|signalExternal.*Initiated|startChild.*Initiated|.*ContinuedAsNew)EventAttributes$/;

export function readHistories(path) {
  return JSON.parse(gunzipSync(readFileSync(path)).toString());
}

export function activitiesIn(histories) {
  const events = histories.flatMap(({ history }) => history.events);
  return new Set(
    events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []),
  );
}

/**
 * Replays the histories on a workflow bundle, and returns the first way in which it departs from one, if it does.
 * Temporal compares only the kinds of commands. A codec sees each payload that a replay sends, so inputs count too.
 */
export async function firstDeparture(code, histories) {
  const sent = new Set();
  const codec = {
    encode: async (payloads) => (
      payloads.forEach(({ data }) => sent.add(Buffer.from(data ?? []).toString('base64'))),
      payloads
    ),
    decode: async (payloads) => payloads,
  };
  const options = { workflowBundle: { code }, dataConverter: { payloadCodecs: [codec] } };
  let index = 0;
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories)) {
    if (error) return `${workflowId}: ${error.message}`;
    for (const event of histories[index++].history.events) {
      const [, attributes] = Object.entries(event).find(([name]) => SENDING.test(name)) ?? [];
      const missing = attributes?.input?.payloads?.find(({ data }) => data && !sent.has(data));
      if (missing) return `${workflowId}: event ${event.eventId} had another input: ${atob(missing.data)}`;
    }
    sent.clear();
  }
  return undefined;
}
