import type { Purpose } from '../../activities/model/types.ts';
import type { RecordedRequest } from './recorded.ts';
import { type Reply, say } from './replies.ts';

type Responder = (request: RecordedRequest) => Reply | Promise<Reply>;

/** A function of the request, or a list that each session goes through once, an entry a request. */
export type Script = Responder | readonly (Reply | Responder)[];

export interface Scripts {
  /** Answers `step` and `plan` requests. */
  script: Script;
  /** Answers the other purposes, each of which has a default. */
  purposes?: Partial<Record<Exclude<Purpose, 'step' | 'plan'>, Script>>;
}

const DEFAULTS = {
  compaction: () => say('Summary: the work so far went as planned, and the task is still open.'),
  judge: () => say('PASS'),
  memory: () => say('NONE'),
};

export function responderFor({ script, purposes }: Scripts): Responder {
  const main = play(script);
  const others = new Map(
    Object.entries({ ...DEFAULTS, ...purposes }).map(([purpose, other]) => [purpose, play(other)]),
  );
  return (request) => (others.get(request.purpose) ?? main)(request);
}

function play(script: Script): Responder {
  if (typeof script === 'function') return script;
  const positions = new Map<string, number>();
  return (request) => {
    const position = positions.get(request.session) ?? 0;
    const entry = script[position];
    if (!entry) throw new Error(`all ${script.length} replies are used up, and the session asked for more`);
    positions.set(request.session, position + 1);
    return typeof entry === 'function' ? entry(request) : entry;
  };
}
